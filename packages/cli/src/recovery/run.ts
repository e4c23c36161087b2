import { connectWith, type Client, type Via } from '@agent-cpr/client';
import { commands, EXIT, MeshError, type CommandName } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { asMeshError } from '../errors.ts';
import { configOf, globalsOf } from '../globals.ts';
import { printJsonText, raiseExitStatus } from '../output.ts';
import { withProgress } from '../progress.ts';
import { readOrder, type Order } from './command-line.ts';
import { answered, skipped, unanswered, type Outcome } from './outcome.ts';
import { showOutcome } from './show.ts';

/** Below this, a server that is there would be reported as missing. */
const CONNECT_WAIT_MIN_MS = 1000;
const CONNECT_WAIT_MAX_MS = 5000;

/** Runs one command of the table for every agent named, and prints the outcomes in that order. */
export async function runRecovery(name: CommandName, command: Command): Promise<void> {
  const globals = globalsOf(command);
  const order = readOrder(name, command);
  const { agents } = order;
  const client = order.refusal ?? (await openClient(command));
  const outcomes =
    client instanceof MeshError
      ? agents.map((agent) => unanswered(agent, name, client))
      : ask(client, name, order, command);
  // A failure that all agents share is told once.
  if (client instanceof MeshError && !globals.json) throw client;

  const replies: string[] = [];
  for await (const outcome of outcomes) {
    raiseExitStatus(outcome.exitStatus);
    if (globals.json) replies.push(outcome.json);
    else await showOutcome(name, outcome, agents, globals);
  }
  if (globals.json) printJsonText(agents.length > 1 ? `[${replies.join(',')}]` : replies.join(''));
}

/** A client, or the reason why the mesh cannot be reached. The connection ends with the process. */
export async function openClient(command: Command, lazy: boolean = false): Promise<Client | MeshError> {
  const config = await configOf(command);
  const { timeout = Infinity } = globalsOf(command);
  const connectTimeoutMs = Math.min(Math.max(timeout, CONNECT_WAIT_MIN_MS), CONNECT_WAIT_MAX_MS);
  const { via } = command.opts<{ via?: Via }>();
  return connectWith(config, { reconnect: false, connectTimeoutMs, via, lazy }).catch(asMeshError);
}

async function* ask(client: Client, name: CommandName, order: Order, command: Command): AsyncGenerator<Outcome> {
  const { json, timeout } = globalsOf(command);
  const options = { timeoutMs: timeout, id: command.opts<{ id?: string }>().id };
  const askOne = async (agent: string): Promise<Outcome> => {
    const startMs = performance.now();
    try {
      const text = await client.callRaw(agent, name, order.params, options);
      return answered(agent, name, text, performance.now() - startMs);
    } catch (error) {
      return unanswered(agent, name, asMeshError(error));
    }
  };
  const oneAtATime = commands[name].effect === 'disrupts' && order.params.dry_run !== true;
  const started = oneAtATime ? [] : order.agents.map(askOne);
  let failedAgent: string | undefined;
  for (const [index, agent] of order.agents.entries()) {
    if (failedAgent !== undefined) {
      yield skipped(agent, name, failedAgent);
      continue;
    }
    const pending = started[index] ?? askOne(agent);
    const interrupted = oneAtATime
      ? `It may still finish: \`cpr status ${agent}\` shows the outcome (last_repair).`
      : undefined;
    const outcome = await (json
      ? pending
      : withProgress(`${agent}: ${name}`, pending, interrupted, globalsOf(command)));
    if (oneAtATime && outcome.exitStatus !== EXIT.done) failedAgent = agent;
    yield outcome;
  }
}
