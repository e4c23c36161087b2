import { OPS_LIMITS } from '@agent-cpr/calls';
import { unmuted } from '../inert.ts';
import type { GateSettings } from '../settings.ts';
import { targetOf, type Write } from '../write.ts';
import { scanWithGitleaks } from './gitleaks.ts';
import { lintFaults } from './lint.ts';
import { privateFaults } from './private.ts';
import { refusal, refuseFaults, type Part } from './refusal.ts';
import { secretFaults } from './secrets.ts';
import { runUserCheck } from './user-check.ts';

export type TextWrite = Exclude<Write, { op: 'branch' }>;

const textOf = (request: TextWrite): string => (request.op === 'report' ? request.body : request.content);

function partsOf(request: TextWrite): Part[] {
  return [
    { name: 'text', text: textOf(request) },
    { name: 'title', text: request.title },
    { name: 'name', text: targetOf(request) },
  ];
}

/** The same text from any editor. Its lines keep their numbers. */
function tidied(request: TextWrite): TextWrite {
  const text = `${unmuted(textOf(request))
    .replace(/^\ufeff/, '')
    .replace(/\r\n?/g, '\n')
    .trimEnd()}\n`;
  const title = unmuted(request.title);
  return request.op === 'report' ? { ...request, title, body: text } : { ...request, title, content: text };
}

/** Runs every check that needs no forge, and returns the request as it was checked. */
export async function checkText(
  settings: GateSettings,
  sender: string,
  given: TextWrite,
  held: readonly string[],
): Promise<TextWrite> {
  const typed = textOf(given);
  if (Buffer.byteLength(typed) > settings.max_bytes)
    throw refusal(
      `the text is over ${settings.max_bytes} bytes.`,
      `Shorten it, or raise max_bytes in ${settings.file}.`,
    );
  if (given.op === 'report' && typed.length > OPS_LIMITS.reportChars)
    throw refusal(`the report is over ${OPS_LIMITS.reportChars} characters.`, 'Shorten it.');
  if (typed.trim() === '') throw refusal('the text is empty.', 'A clean report says "No findings."');
  if ((typed + given.title).includes('\0')) throw refusal('the text holds a NUL byte.', 'Save it as UTF-8.');

  const request = tidied(given);
  const parts = partsOf(request);
  for (const { name, text } of parts) refuseFaults(name, secretFaults(text, held), 'Take it out, and send again.');
  if (settings.public) checkFitForPublic(settings, request);
  const text = textOf(request);
  const lintStep = `Correct the Markdown, or list the rule under lint_off in ${settings.file}.`;
  refuseFaults('text', lintFaults(text, request.op, settings.lint_off), lintStep);
  await scanWithGitleaks(settings, parts);
  await runUserCheck(settings, text, { GATE_SENDER: sender, GATE_NAME: targetOf(request), GATE_TITLE: request.title });
  return request;
}

export function checkFitForPublic(settings: GateSettings, request: TextWrite): void {
  for (const { name, text } of partsOf(request))
    refuseFaults(
      name,
      privateFaults(text, settings.private_hosts),
      'This would be public. Use an example such as 192.0.2.10 or host.example.com, or a private repo.',
    );
}
