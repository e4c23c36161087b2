import { isOpenCard, type Card } from '@agent-cpr/hermes';
import { formatDuration } from '@agent-cpr/protocol';
import type { Collected, OpsContext, Source } from '../core/types.ts';
import { openBoard } from './board.ts';
import { STALE_AFTER_MS } from './settings.ts';

/** Each costs a start of Hermes. */
const CARDS_SHOWN_MAX = 100;

async function collect(context: OpsContext): Promise<Collected> {
  const afterMs = context.settings.kanban?.stale_after ?? STALE_AFTER_MS;
  const isStale = (card: Card): boolean =>
    isOpenCard(card) && card.status !== 'scheduled' && context.nowMs - card.activeMs > afterMs;
  const board = openBoard(context);
  const old = (await board.list()).filter(isStale).sort((a, b) => a.activeMs - b.activeMs);
  const shown: Card[] = [];
  for (const { id } of old.slice(0, CARDS_SHOWN_MAX)) shown.push(await board.show(id));
  const tooMany = { scope: 'cards', message: `Only the oldest ${CARDS_SHOWN_MAX} open cards were looked at.` };
  return {
    found: shown.filter(isStale).map(({ id, title, status }) => ({
      rule: 'stale-card',
      subject: id,
      severity: status === 'running' || status === 'blocked' ? 'warning' : 'info',
      message: `"${title.slice(0, 200)}" is ${status}, and nothing has happened to it for over ${formatDuration(afterMs)}.`,
    })),
    failures: old.length > CARDS_SHOWN_MAX ? [tooMany] : [],
  };
}

export const staleCardsSource: Source = {
  name: 'stale-cards',
  isConfigured: ({ settings }) => settings.kanban !== undefined,
  timeoutMs: 5 * 60_000,
  collect,
};
