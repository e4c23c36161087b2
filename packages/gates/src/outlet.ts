import { join } from 'node:path';
import type { GateResult } from '@agent-cpr/calls';
import { readText, writeAtomically } from '@agent-cpr/files';
import { MeshError } from '@agent-cpr/protocol';
import { inert } from './inert.ts';
import { TEXT_BYTES_MAX } from './settings.ts';
import { targetOf, type Write } from './write.ts';

/** Where a gate's checked requests go. */
export interface Outlet {
  /** For people: a repo, or a folder. */
  where: string;
  /** Throws a MeshError of code `config` when this outlet could merge. */
  verify(): Promise<void>;
  /** Safe to repeat. */
  write(request: Write): Promise<GateResult>;
}

export function fileOutlet(folder: string): Outlet {
  return {
    where: folder,
    verify: () => Promise.resolve(),
    async write(request) {
      if (request.op === 'branch') throw new MeshError('config', 'A branch needs a forge.');
      const where = join(folder, request.op === 'report' ? `${request.name}.md` : targetOf(request));
      const text = request.op === 'report' ? inert(request.body) : request.content;
      const old = await readText(where, 2 * TEXT_BYTES_MAX);
      if (old?.text === text) return { outcome: 'unchanged', where };
      await writeAtomically(where, text, 0o644);
      return { outcome: old ? 'updated' : 'created', where };
    },
  };
}
