import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { EVENT_FILES } from '@agent-cpr/config';
import { JsonLines } from '@agent-cpr/files';
import { EVENT_MESSAGE_CHARS_MAX, eventSchema, isRecord, messageOf, type MeshEvent } from '@agent-cpr/protocol';
import type { Ticket } from './outcomes.ts';
import type { Secrets } from './secrets.ts';
import type { Outcome } from './state.ts';

export type EventDetails = Omit<MeshEvent, 'id' | 'at' | 'source'>;
export type EventFile = keyof typeof EVENT_FILES;

/** This host's record of what happened and who asked. Every process of an agent appends to it; the daemon publishes it. */
export class EventLog {
  readonly files: Record<EventFile, JsonLines<MeshEvent>>;
  /** Why the last event could not be saved. */
  problem: string | undefined;
  /** Called after each event, with the event itself if the disk would not take it. */
  onRecorded: (unsaved: MeshEvent | undefined) => void = () => undefined;
  readonly #source: string;
  readonly #secrets: Secrets;
  #writes: Promise<void> = Promise.resolve();

  constructor(source: string, folder: string, secrets: Secrets) {
    const open = (file: EventFile): JsonLines<MeshEvent> => new JsonLines(join(folder, EVENT_FILES[file]), eventSchema);
    this.files = { events: open('events'), refusals: open('refusals') };
    this.#source = source;
    this.#secrets = secrets;
  }

  /** Never rejects. */
  record(details: EventDetails, file: EventFile = 'events'): Promise<void> {
    const { message, label, ...rest } = details;
    const { redactor } = this.#secrets;
    const event: MeshEvent = {
      id: randomUUID(),
      at: new Date().toISOString(),
      source: this.#source,
      ...rest,
      label: label && redactor.text(label).slice(0, 64),
      message: redactor.text(message).trim().slice(0, EVENT_MESSAGE_CHARS_MAX),
    };
    return (this.#writes = this.#writes.then(async () => {
      this.problem = await this.files[file].append(event).then(
        () => undefined,
        (error: unknown) => `Cannot record events: ${messageOf(error)}.`,
      );
      this.onRecorded(this.problem === undefined ? undefined : event);
    }));
  }

  settled(): Promise<void> {
    return this.#writes;
  }
}

export function commandEvent({ command, sender, label }: Ticket, outcome: Outcome): EventDetails {
  const message = outcome.ok ? summarise(outcome.result) : outcome.error.message;
  return { kind: 'command', command, sender, label, outcome: outcome.ok ? 'ok' : outcome.error.code, message };
}

function summarise(result: unknown): string {
  const FIELDS = ['session_id', 'messages_deleted', 'messages_restored', 'old_pid', 'new_pid', 'held_until'];
  const entries = Object.entries(isRecord(result) ? result : {}).filter(
    ([key, value]) => FIELDS.includes(key) && value !== null,
  );
  return entries.map(([key, value]) => `${key} ${String(value)}`).join(', ') || 'Done.';
}
