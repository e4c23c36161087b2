import type { Target } from '@agent-cpr/config';

export interface Notice {
  /** The same for every retry. */
  id: string;
  title: string;
  text: string;
  severity: 'critical' | 'warning' | 'resolved' | 'info';
  at: string;
  /** For programs: added to a webhook's JSON, a file's line and a command's environment. */
  fields: Record<string, string>;
}

export interface Delivery {
  notice: Notice;
  target: string;
  outcome: 'delivered' | 'retrying' | 'gave_up';
  reason?: string;
}

export interface OutboxOptions {
  file: string;
  targets(): Record<string, Target>;
  onDelivery(delivery: Delivery): void;
  signal: AbortSignal;
}

export class Outbox {
  readonly #options: OutboxOptions;

  constructor(options: OutboxOptions) {
    this.#options = options;
  }

  /** Resolves once the notice is queued. */
  send(notice: Notice, targets: readonly string[]): Promise<void> {
    for (const target of targets)
      this.#options.onDelivery({ notice, target, outcome: 'gave_up', reason: 'No sender.' });
    return Promise.resolve();
  }

  failures(): { target: string; reason: string }[] {
    return [];
  }
}

export function pingDeadMan(url: string): Promise<void> {
  return Promise.reject(new Error(`No sender for ${new URL(url).host}.`));
}
