import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { RecordFile } from '@agent-cpr/files';
import { formatDuration } from '@agent-cpr/protocol';
import * as z from 'zod';
import type { Agent } from '../agent.ts';
import { epochMs } from '../state.ts';
import type { Alerts } from './alerts.ts';

const FLAP_WINDOW_MS = 3_600_000;
const SETTLE_MAX_MS = 900_000;

const recordSchema = z.object({
  open: z
    .object({
      id: z.string(),
      openedMs: epochMs,
      title: z.string(),
      isCritical: z.boolean(),
      isEscalated: z.boolean(),
    })
    .optional(),
  clearedAtMs: z.array(z.number()),
});
type IncidentRecord = z.infer<typeof recordSchema>;

export interface Trouble {
  title: string;
  lines: string[];
  isCritical: boolean;
  /** How long it had lasted when it was confirmed. */
  forMs?: number;
}

export type Stage = 'opened' | 'worsened' | 'escalated' | 'cleared';

/** How a trouble ended. */
export interface AllClear {
  title: string;
  line: string;
}

/** How long something must stay well before its incident clears. Each recent one makes it longer, so a flapping fault is one incident. */
export function settleMs(baseMs: number, clearedAtMs: readonly number[], nowMs: number): number {
  const recent = clearedAtMs.filter((atMs) => Math.abs(nowMs - atMs) < FLAP_WINDOW_MS).length;
  return Math.min(baseMs * 4 ** recent, Math.max(baseMs, SETTLE_MAX_MS));
}

/**
 * One thing that can go wrong: the gateway, the server, a peer. It alerts once when it opens, at most once
 * more when it needs a person, and once when it clears, also across restarts of the daemon.
 */
export class Incident {
  readonly #subject: string;
  readonly #file: RecordFile<IncidentRecord>;
  readonly #alerts: Alerts;
  #record: IncidentRecord = { clearedAtMs: [] };
  #wellSince: { ms: number; wallMs: number } | undefined;

  private constructor(agent: Agent, alerts: Alerts, subject: string) {
    this.#subject = subject;
    this.#file = new RecordFile(join(agent.state.folder, 'incidents', `${subject}.json`), recordSchema);
    this.#alerts = alerts;
  }

  static async load(agent: Agent, alerts: Alerts, subject: string): Promise<Incident> {
    const incident = new Incident(agent, alerts, subject);
    incident.#record = (await incident.#file.read()) ?? incident.#record;
    return incident;
  }

  /** Whether its alerts would go anywhere. */
  get hasTargets(): boolean {
    return this.#alerts.hasTargetsFor(this.#subject);
  }

  get current(): IncidentRecord['open'] {
    return this.#record.open;
  }

  /** Opens it, unless it is open. `quietly` takes over an incident that another daemon has announced. */
  async open(trouble: Trouble, { quietly = false } = {}): Promise<void> {
    this.notWell();
    if (this.current) return trouble.isCritical && !this.current.isCritical ? this.#worsen(trouble) : undefined;
    const open = {
      id: randomUUID(),
      openedMs: Date.now() - (trouble.forMs ?? 0),
      title: trouble.title,
      isCritical: trouble.isCritical,
      isEscalated: false,
    };
    await this.#change({ ...this.#record, open }, quietly ? undefined : { stage: 'opened', ...trouble }, open.id);
    if (quietly) await this.#alerts.noteTakeover(trouble.title);
  }

  /** Says, once, that healing has given up. An incident that opens this way has one alert, not two. */
  async escalate(trouble: Trouble): Promise<void> {
    this.notWell();
    const { current } = this;
    if (current?.isEscalated) return;
    const open = {
      id: randomUUID(),
      openedMs: Date.now() - (trouble.forMs ?? 0),
      title: trouble.title,
      ...current,
      isCritical: true,
      isEscalated: true,
    };
    await this.#change({ ...this.#record, open }, { stage: current ? 'escalated' : 'opened', ...trouble }, open.id);
  }

  notWell(): void {
    this.#wellSince = undefined;
  }

  /** Notes that all is well now, and clears the incident once that has lasted. */
  async well(baseSettleMs: number, describe: (openedMs: number) => Promise<AllClear>): Promise<void> {
    const { open, clearedAtMs } = this.#record;
    if (!open) return;
    const since = (this.#wellSince ??= { ms: performance.now(), wallMs: Date.now() });
    if (performance.now() - since.ms < settleMs(baseSettleMs, clearedAtMs, Date.now())) return;
    const { title, line } = await describe(open.openedMs);
    const lines = [
      line,
      `It lasted about ${formatDuration(Math.max(0, since.wallMs - open.openedMs))}: ${open.title}.`,
    ];
    await this.#change(
      { clearedAtMs: [...clearedAtMs, Date.now()].slice(-10) },
      { stage: 'cleared', title, lines, isCritical: false },
      open.id,
    );
  }

  /** Forgets it without a word: another daemon speaks for it. */
  async drop(): Promise<void> {
    if (this.current) await this.#change({ clearedAtMs: this.#record.clearedAtMs }, undefined, '');
  }

  /** A gateway that was only degraded has died: that is news. */
  async #worsen(trouble: Trouble): Promise<void> {
    const open = this.current && { ...this.current, title: trouble.title, isCritical: true };
    await this.#change({ ...this.#record, open }, { stage: 'worsened', ...trouble }, open?.id ?? '');
  }

  async #change(record: IncidentRecord, news: (Trouble & { stage: Stage }) | undefined, id: string): Promise<void> {
    this.#record = record;
    // Queued first: a crash in between may repeat an alert, but does not lose one.
    if (news) await this.#alerts.raise({ ...news, incident: id, subject: this.#subject });
    await this.#file.write(record);
  }
}
