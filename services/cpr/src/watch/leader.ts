import { join } from 'node:path';
import { RecordFile } from '@agent-cpr/files';
import { formatDuration, type LeaderBeat } from '@agent-cpr/protocol';
import * as z from 'zod';
import type { Agent } from '../agent.ts';
import { epochMs } from '../state.ts';
import type { Alerts } from './alerts.ts';
import { Incident, type AllClear, type Trouble } from './incident.ts';
import { MISSED_MESSAGES_MAX, Speaker, type StanceLink } from './speaker.ts';

const memorySchema = z.object({
  lastSeenMs: epochMs,
  host: z.string(),
  takeoverMs: z.number(),
  hasLeft: z.boolean(),
});
type Memory = z.infer<typeof memorySchema>;

/** The heartbeat of whichever orchestrator leads. A daemon that has never heard one expects none. */
export class Leader {
  readonly speaker: Speaker;
  readonly #agent: Agent;
  readonly #file: RecordFile<Memory>;
  #memory: Memory | undefined;
  #silentMs = 0;
  /** False until it has been heard since this daemon started. */
  #isKnown = false;

  private constructor(agent: Agent, speaker: Speaker) {
    this.#agent = agent;
    this.speaker = speaker;
    this.#file = new RecordFile(join(agent.state.folder, 'leader.json'), memorySchema);
  }

  static async load(agent: Agent, alerts: Alerts): Promise<Leader> {
    const leader = new Leader(agent, new Speaker(agent, alerts, await Incident.load(agent, alerts, 'leader')));
    leader.#memory = await leader.#file.read();
    return leader;
  }

  get isExpected(): boolean {
    return this.#memory?.hasLeft === false;
  }

  hear({ host, every_s: everyS, lease_s: leaseS, leaving = false }: LeaderBeat): void {
    const takeoverMs = (leaseS + MISSED_MESSAGES_MAX * everyS) * 1000;
    const old = this.#isKnown ? this.#memory : undefined;
    this.#silentMs = 0;
    this.#isKnown = true;
    this.#memory = { lastSeenMs: Date.now(), host, takeoverMs, hasLeft: leaving };
    if (old?.hasLeft !== leaving || old.takeoverMs !== takeoverMs) void this.#file.write(this.#memory);
  }

  /** After an outage of the server, the orchestrators need time to find their way back. */
  forgiveSilence(): void {
    if (this.speaker.isQuiet) this.#silentMs = 0;
  }

  /** Moves on by `elapsedMs` of time in which this daemon could have heard the leader. */
  async advance(elapsedMs: number, link: StanceLink): Promise<void> {
    const memory = this.#memory;
    this.speaker.age(elapsedMs);
    if (!memory) return;
    this.#silentMs += elapsedMs;
    const allowedMs = memory.hasLeft ? Infinity : Math.max(this.#agent.config.watch.graceMs, memory.takeoverMs);
    if (this.#silentMs <= allowedMs)
      return this.speaker.rest(link, this.#isKnown ? () => recoveryOf(memory) : undefined);
    if (!this.speaker.isReporting) void this.#file.write(memory);
    return this.speaker.report(this.#trouble(memory), link);
  }

  #trouble({ host, lastSeenMs }: Memory): Trouble {
    const ago = formatDuration(Math.max(0, Date.now() - lastSeenMs));
    return {
      title: 'No orchestrator leads, so no job fires',
      lines: [
        `The leader on ${host} was last heard ${ago} ago, and none has taken over. It is down or stuck, or cannot reach its store.`,
        `Seen by ${this.#agent.config.name}.`,
        'Next: cpr cron status',
      ],
      isCritical: true,
    };
  }
}

function recoveryOf({ host, hasLeft }: Memory): AllClear {
  return hasLeft
    ? { title: 'The orchestrator was stopped on purpose', line: 'No job fires until one is started.' }
    : { title: 'An orchestrator leads again', line: `It runs on ${host}. \`cpr cron list\` shows what was missed.` };
}
