import { homedir } from 'node:os';
import { join } from 'node:path';
import { Board, findHermes, outsideAssignee } from '@agent-cpr/hermes';
import { foreignEnvironment } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { settingsPath } from '../core/settings.ts';
import type { OpsContext } from '../core/types.ts';

export const docsAssignee = (): string => outsideAssignee('docs');

export function openBoard({ config: { gateway }, settings, signal }: OpsContext): Board {
  const { kanban } = settings;
  const own = gateway.kind === 'hermes' ? gateway : undefined;
  const home = kanban?.home ? settingsPath(settings, kanban.home) : (own?.home ?? join(homedir(), '.hermes'));
  const named = kanban?.bin?.includes('/') ? settingsPath(settings, kanban.bin) : (kanban?.bin ?? own?.bin);
  const bin = findHermes(home, named, [process.env.PATH]);
  if (!bin)
    throw new MeshError('config', `Cannot find ${named ?? 'the hermes program'}, which keeps the kanban board.`, {
      nextStep: 'Set kanban.bin in ops.yaml.',
    });
  return new Board({ home, bin, board: kanban?.board ?? 'default', env: foreignEnvironment(), signal });
}
