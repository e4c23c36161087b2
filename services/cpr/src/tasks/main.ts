import { json } from 'node:stream/consumers';
import { openAgent } from '../agent.ts';
import { commandEvent } from '../events.ts';
import { outcomeOf } from '../outcomes.ts';
import type { RepairRequest } from '../repairs/exclusive.ts';
import type { Outcome } from '../state.ts';
import type { TaskMessage } from './run.ts';
import { tasks } from './tasks.ts';

/** Runs the one task given on stdin, and prints its outcome. */
export async function main(): Promise<void> {
  // The daemon may die meanwhile. A repair then goes on without a reader.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  const { task, config, surroundings, input } = (await json(process.stdin)) as TaskMessage;
  const agent = openAgent(config);
  agent.gateway.observer.surroundings = surroundings;
  const outcome = await outcomeOf(Promise.resolve().then<unknown>(() => tasks[task](agent, input as never)));
  const isUnheard = await new Promise((resolve) => process.stdout.write(JSON.stringify(outcome), resolve));
  // Whoever asked would have recorded it, but is gone.
  if (isUnheard && task === 'repair')
    await agent.events.record(commandEvent(input as RepairRequest, outcome.ok ? (outcome.result as Outcome) : outcome));
  process.exit(0);
}
