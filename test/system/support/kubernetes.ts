import { execFileSync, spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFinished, type TestContext } from 'vitest';
import { needOpsProgram } from '../../support/programs.ts';
import { eventually, freePort, scratch, write } from '../../support/scratch.ts';

/** A real etcd and API server on loopback. No controller runs, so objects stay as they are staged. */
export async function startKubernetes(context: Pick<TestContext, 'skip'>) {
  const [etcd, apiServer, client] = ['etcd', 'kube-apiserver', 'kubectl'].map((name) => needOpsProgram(context, name));
  const folder = scratch();
  const options = { cwd: folder, env: { HOME: folder } };
  const start = (program: string, flags: string) => {
    const child = spawn(program, flags.split(/\s+/), { ...options, stdio: 'ignore' });
    onTestFinished(async () => void (child.kill('SIGKILL') && (await once(child, 'exit'))));
  };
  const [store, peer, port] = [
    `http://127.0.0.1:${await freePort()}`,
    `http://127.0.0.1:${await freePort()}`,
    await freePort(),
  ];
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  write(join(folder, 'key'), privateKey.export({ type: 'pkcs1', format: 'pem' }));
  write(join(folder, 'tokens'), 'admin-token,admin,1,"system:masters"\n');
  start(
    etcd,
    `--data-dir=data --listen-client-urls=${store} --advertise-client-urls=${store} --listen-peer-urls=${peer}
     --initial-advertise-peer-urls=${peer} --initial-cluster=default=${peer}`,
  );
  start(
    apiServer,
    `--etcd-servers=${store} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none
     --secure-port=${port} --cert-dir=certs --token-auth-file=tokens --authorization-mode=RBAC
     --service-account-key-file=key --service-account-signing-key-file=key --service-account-issuer=https://issuer.invalid
     --service-cluster-ip-range=10.96.0.0/24 --disable-admission-plugins=ServiceAccount`,
  );
  const [url, caFile] = [`https://127.0.0.1:${port}`, join(folder, 'certs/apiserver.crt')];
  const login = [
    `--server=${url}`,
    `--certificate-authority=${caFile}`,
    '--token=admin-token',
    '--request-timeout=60s',
  ];
  const kubectl = (words: string, input = '') =>
    execFileSync(client, [...login, ...words.split(' ')], { ...options, input, encoding: 'utf8', stdio: 'pipe' });
  await eventually(() => kubectl('get --raw /readyz'), 200_000);
  return { url, caFile, kubectl };
}
