import { whenHermesIsIdle } from './hermes-work.ts';
import type { Mover, Site } from './mover.ts';
import { findPlugins } from './plugin/find.ts';
import { importConversations } from './plugin/conversations.ts';
import { detailSchema, Progress, type PluginDetail } from './plugin/detail.ts';
import { applyEdit, revertChange } from './plugin/file-changes.ts';
import { handBack, handOver, requireDaemon } from './plugin/handover.ts';
import { planTakeover, requireFitHermes } from './plugin/takeover.ts';

/** Moves an agent from the hermes-a2a plugin to its bridge. Only one of the two can hold the port that callers know. */
export const pluginMover: Mover<PluginDetail> = {
  kind: 'plugin',
  detail: detailSchema,
  find: findPlugins,

  async move(detail, site, remember) {
    const notes = detail.takes_over ? await takeOver(new Progress(detail, remember), site) : [];
    // Last, so that the plugin's final exchanges are among them.
    return [...notes, ...(await importConversations(detail.conversations, site))];
  },

  async undo(detail, site, remember) {
    const progress = new Progress(detail, remember);
    const notes: string[] = [];
    for (const change of detail.changes.toReversed()) notes.push(...(await revertChange(change, progress)));
    if (progress.detail.gateway !== 'current') notes.push(...(await handBack(progress, site)));
    if (detail.conversations.length > 0)
      notes.push("Imported conversations stay in `cpr conversations`, as copies. The plugin's own were never changed.");
    return notes;
  },
};

async function takeOver(progress: Progress, site: Site): Promise<string[]> {
  const takeover = await planTakeover(progress.detail.home, site);
  await requireDaemon(site);
  if (progress.detail.changes.length === 0) {
    await requireFitHermes(takeover);
    // The restart waits too, but a wait that fails here leaves the files as they were.
    await whenHermesIsIdle(progress.detail.home, site, () => Promise.resolve());
  }
  for (const edit of takeover.edits) await applyEdit(edit, progress, site.config.paths.stateDir);
  return handOver(takeover.endpoint, progress, site);
}
