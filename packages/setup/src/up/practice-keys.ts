import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { meshFiles, readMesh, type Config } from '@agent-cpr/config';
import { reloadServer } from '../mesh/reload.ts';
import { ensureKey, saveMesh, serverConfigOf, withIdentity, withMeshLock } from '../mesh/store.ts';

/** Replaces the practice agents in the mesh's list of keys with new ones of these names. */
export async function setPracticeAgents(config: Config, names: readonly string[]): Promise<void> {
  const files = meshFiles(config);
  if (!existsSync(files.record)) return;
  await withMeshLock(files, async () => {
    const earlier = await readMesh(files.record);
    const gone = earlier?.identities.filter(({ origin }) => origin === 'practice') ?? [];
    if (!earlier || gone.length + names.length === 0) return;
    let mesh = { ...earlier, identities: earlier.identities.filter((identity) => !gone.includes(identity)) };
    for (const { name } of gone) await rm(files.practiceKey(name), { force: true });
    for (const name of names) {
      const { publicKey } = await ensureKey(files, files.practiceKey(name));
      mesh = withIdentity(mesh, { name, roles: ['agent'], public_key: publicKey, origin: 'practice' });
    }
    await saveMesh(config, mesh);
    await reloadServer(serverConfigOf(config, mesh.made_by));
  });
}
