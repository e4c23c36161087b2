import { existsSync } from 'node:fs';
import { a2aPluginFolder } from '@agent-cpr/hermes';
import { obstacleOf, type Found, type Obstacle, type Site } from '../mover.ts';
import { conversationsIn, importCommand, planImport, sharedHome } from './conversations.ts';
import type { PluginDetail } from './detail.ts';
import { readPluginSettings, type PluginSettings } from './settings.ts';
import { planTakeover } from './takeover.ts';

const isInstalled = (home: string): boolean => existsSync(a2aPluginFolder(home));

export async function findPlugins(site: Site, moved: readonly PluginDetail[]): Promise<Found<PluginDetail>[]> {
  const { gateway } = site.config;
  const found: Found<PluginDetail>[] = [];
  for (const home of site.homes) {
    const settings = await readPluginSettings(home);
    const isOwn = gateway.kind === 'hermes' && gateway.home === home;
    if (!settings.isOn && moved.some((detail) => detail.home === home)) continue;
    const one = isOwn ? await findOwn(settings, site) : findOther(settings, site);
    if (one) found.push(one);
  }
  return found;
}

function blankFor({ home, isOn }: PluginSettings): Found<PluginDetail> {
  return {
    subject: a2aPluginFolder(home),
    actions: [],
    warnings: [],
    detail: { home, takes_over: isOn, conversations: [], changes: [], gateway: 'current' },
  };
}

function findOther(settings: PluginSettings, { config }: Site): Found<PluginDetail> | undefined {
  if (!settings.isOn) return undefined;
  const obstacle = {
    reason: `It runs in ${settings.home}, which is not the Hermes home of ${config.name}, and a bridge serves one agent.`,
    next_step:
      'Give that agent a config of its own with `cpr invite` and `cpr join`, and run `cpr adopt` with that. ' +
      `For its conversations alone: \`${importCommand(conversationsIn(sharedHome()))} --agent NAME\`.`,
  };
  return { ...blankFor(settings), obstacle };
}

async function findOwn(settings: PluginSettings, site: Site): Promise<Found<PluginDetail> | undefined> {
  const found = blankFor(settings);
  const { home, hermes, isOn } = settings;
  let obstacle: Obstacle | undefined;
  try {
    // Whether the plugin is on cannot be told from a config that does not load.
    if (isOn || (hermes.problem && isInstalled(home))) {
      const { actions, warnings } = await planTakeover(home, site);
      found.actions.push(...actions);
      found.warnings.push(...warnings);
    }
    await addConversations(found, site);
  } catch (error) {
    obstacle = obstacleOf(error);
  }
  if (!obstacle && found.actions.length === 0) return undefined;
  obstacle = site.obstacle ?? obstacle;
  return obstacle ? { ...found, actions: [], obstacle } : found;
}

/** An agent may read its own conversations, so those that may be another's are not given to it unasked. */
async function addConversations(found: Found<PluginDetail>, site: Site): Promise<void> {
  const { home, takes_over } = found.detail;
  const shared = conversationsIn(sharedHome());
  const mayHaveShared = home === sharedHome() || isInstalled(home);
  const others = site.homes.filter((other) => other !== home && isInstalled(other));
  for (const folder of new Set([conversationsIn(home), ...(mayHaveShared ? [shared] : [])])) {
    const plan = await planImport(folder, site);
    if (folder === shared && others.length > 0) {
      if (plan)
        found.warnings.push(
          `${shared} is not imported, because the plugin in ${others.join(' and ')} writes there too. ` +
            `To import it, or one peer's folder in it: \`${importCommand(shared)}\`.`,
        );
      continue;
    }
    // A plugin that is on may write its first exchange before the move.
    if (plan ?? takes_over) found.detail.conversations.push(folder);
    if (!plan) continue;
    found.actions.push(plan.action);
    found.warnings.push(...plan.warnings);
  }
}
