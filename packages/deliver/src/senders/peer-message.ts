import type { CallInput } from '@agent-cpr/calls';
import { CUT_MARK, truncated, type Notice } from '../notice.ts';

/** Fits a message even when every character needs an escape in JSON. */
const TEXT_CHARS_MAX = 30_000;
const NO_REPLY = 'A program sent this, and reads no reply.';

/** A notice as a message to an agent. It expects only an acknowledgement, so no answer travels back. */
export function peerMessage(to: string, notice: Notice): CallInput<'send-task'> {
  const { id, title, text, severity, at, fields } = notice;
  const needsAction = severity === 'critical' || severity === 'warning';
  const facts = Object.entries({ severity, at, ...fields }).map(([name, value]) => `${name}: ${value}`);
  const paragraphs = [
    title,
    truncated(text.trimEnd(), TEXT_CHARS_MAX, CUT_MARK),
    truncated(facts.join(', '), 1000),
    needsAction ? `${request(fields)} Tell your owner what you found and did. ${NO_REPLY}` : NO_REPLY,
  ];
  return {
    to,
    id,
    text: paragraphs.filter(Boolean).join('\n\n'),
    intent: needsAction ? 'action_request' : 'notification',
    expected_action: 'acknowledge',
    ...(needsAction && { labels: { kind: 'alert' } }),
  };
}

/** The agent whose trouble an alert reports, if it is an agent's. */
function patientOf({ subject, agent }: Notice['fields']): string | undefined {
  return subject === 'gateway' ? agent : /^peer-(.+)$/.exec(subject ?? '')?.[1];
}

function request(fields: Notice['fields']): string {
  const patient = patientOf(fields);
  if (patient !== undefined)
    return (
      `Please help ${patient}, with the recovery tools or these commands. Look first, since this may be over by now: ` +
      `\`cpr status ${patient}\` and \`cpr logs ${patient}\`. If it is well, or its daemon is restarting it, leave it. ` +
      `Otherwise \`cpr recover ${patient}\` says what would help, and with --confirm does it.`
    );
  if (fields.job !== undefined) return `Please look into it: \`cpr cron runs ${fields.job}\` shows what happened.`;
  return `Please look into it, starting with \`cpr ${fields.subject === 'jobs' ? 'cron status' : 'doctor'}\`.`;
}
