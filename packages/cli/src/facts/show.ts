import { loadOpsSettings, readFacts, staleHosts, type KnownHost } from '@agent-cpr/ops';
import { MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { configOf, globalsOf } from '../globals.ts';
import { report } from '../output.ts';
import { columns, oneLine, type Style } from '../style.ts';
import { relativeTime } from '../times.ts';
import { callerOf } from './caller.ts';
import { factsLines, summaryOf } from './render.ts';

export async function show(command: Command): Promise<void> {
  const globals = globalsOf(command);
  const config = await configOf(command);
  const settings = await loadOpsSettings(config, command.opts<{ ops?: string }>().ops, process.env);
  const loaded = await readFacts({ settings, call: callerOf(config, globals.timeout) });
  const nowMs = Date.now();
  const stale = new Set(staleHosts(loaded, { settings, nowMs }));
  const [wanted] = command.args;
  const isWanted = (host: string): boolean => wanted === undefined || host.toLowerCase() === wanted.toLowerCase();
  const hosts = loaded.hosts.filter(({ host }) => isWanted(host));
  const failures = loaded.failures.filter(({ scope }) => isWanted(scope));
  if (wanted !== undefined && hosts.length === 0)
    throw new MeshError('not_found', failures[0]?.message ?? loaded.unasked ?? `There are no facts from ${wanted}.`, {
      nextStep: 'Run `cpr facts push` on that host. `cpr facts show` lists the others.',
    });

  const age = (one: KnownHost, style: Style): string => {
    const ago = relativeTime(new Date(one.atMs).toISOString(), nowMs);
    return stale.has(one) ? style.yellow(`${ago}, stale`) : ago;
  };
  const listed = hosts.map((one) => ({
    host: one.host,
    origin: one.origin,
    is_stale: stale.has(one),
    facts: one.facts,
  }));
  report(globals, { hosts: listed, failures, unasked: loaded.unasked }, (style) => [
    ...columns(hosts.map((one) => [style.bold(one.host), age(one, style), one.origin, summaryOf(one.facts)])),
    ...(wanted === undefined ? [] : hosts.flatMap(({ facts }) => ['', ...factsLines(facts, style)])),
    ...(hosts.length === 0 ? ['No host has facts yet. Run `cpr facts push` on each.'] : []),
    ...failures.map(({ message }) => style.yellow(oneLine(message))),
    ...(loaded.unasked ? [style.dim(`Only the folder was read. ${oneLine(loaded.unasked)}`)] : []),
  ]);
}
