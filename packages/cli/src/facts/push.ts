import { deniedOf } from '@agent-cpr/bus';
import { FACTS_IDENTITY_PREFIX, opsSubjects } from '@agent-cpr/calls';
import { callerSettings, type Config } from '@agent-cpr/config';
import { collectFacts, type HostFacts } from '@agent-cpr/ops';
import { pollUntil } from '@agent-cpr/proc';
import { isRecord, MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { configOf, globalsOf } from '../globals.ts';
import { report } from '../output.ts';
import { callerOf, LABEL, requireHostName } from './caller.ts';
import { factsLines, failedLines, summaryOf } from './render.ts';

const READ_BACK_MS = 15_000;
const ASK_EVERY_MS = 200;

export async function push(command: Command): Promise<void> {
  const globals = globalsOf(command);
  const options = command.opts<{ dryRun?: boolean; host?: string }>();
  const config = await configOf(command);
  const facts = await collectFacts(requireHostName(options.host ?? ownHost(config)), globals.timeout);
  if (options.dryRun) {
    report(globals, facts, (style) => factsLines(facts, style));
    return;
  }
  await publish(config, facts, globals.timeout);
  report(globals, { ok: true, host: facts.host, collected_at: facts.collected_at, failed: facts.failed }, (style) => [
    `The orchestrator has the facts of ${facts.host}: ${summaryOf(facts)}.`,
    ...failedLines(facts, style),
  ]);
}

function ownHost(config: Config): string {
  const { sender } = callerSettings(config);
  return sender?.startsWith(FACTS_IDENTITY_PREFIX) ? sender.slice(FACTS_IDENTITY_PREFIX.length) : config.name;
}

/** Nothing answers a publish, so the facts are read back. */
async function publish(config: Config, facts: HostFacts, timeoutMs: number | undefined): Promise<void> {
  const { host } = facts;
  const message = { subject: opsSubjects.facts(host), body: JSON.stringify(facts) };
  const denied = await deniedOf(callerSettings(config), [message], { label: LABEL, timeoutMs });
  if (denied.length > 0)
    throw new MeshError('forbidden', `The NATS server does not let this login publish the facts of ${host}.`, {
      nextStep: `Push as the identity ${FACTS_IDENTITY_PREFIX}${host}. See docs/facts.md.`,
    });
  const call = callerOf(config, timeoutMs);
  const isStored = async (): Promise<true | undefined> => {
    const stored = (await call('facts', { host })).hosts[0]?.facts;
    return (isRecord(stored) && stored.collected_at === facts.collected_at) || undefined;
  };
  if (!(await pollUntil(isStored, timeoutMs ?? READ_BACK_MS, ASK_EVERY_MS)))
    throw new MeshError('failed', `The facts of ${host} were sent, but the orchestrator does not have them.`, {
      nextStep: "Read the orchestrator's log, and push again.",
    });
}
