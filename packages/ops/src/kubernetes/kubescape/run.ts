import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findSystemProgram, run, SYSTEM_PATH } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { settingsPath } from '../../core/settings.ts';
import type { OpsContext } from '../../core/types.ts';
import { clusterSettings, loadLogin, type Login } from '../login.ts';
import { readScan, type Scan } from './scan.ts';

export const SCAN_MS_MAX = 20 * 60_000;
const PASSED_VARIABLES = /^(PATH|SSL_CERT_(FILE|DIR)|(HTTPS?|NO)_PROXY)$/i;

/** Scans with an empty home and a kubeconfig of its own, so that Kubescape finds no account but the read-only one. */
export async function runScan({ settings, signal }: OpsContext): Promise<Scan> {
  const { program: typed, frameworks, artifacts_folder } = settings.kubescape;
  const program = findSystemProgram(typed.includes('/') ? settingsPath(settings, typed) : typed);
  if (!program)
    throw new MeshError('no_program', `Cannot find the program ${typed}.`, {
      nextStep: 'Install Kubescape, set kubescape.program, or set kubescape.enabled to false.',
    });
  const login = await loadLogin(settings);
  const home = await mkdtemp(join(tmpdir(), 'cpr-kubescape-'));
  try {
    const [kubeconfig, output] = [join(home, 'kubeconfig'), join(home, 'scan.json')];
    await writeFile(kubeconfig, kubeconfigOf(clusterSettings(settings).name, login), { mode: 0o600 });
    const args = [
      ...['scan', ...(frameworks.length > 0 ? ['framework', frameworks.join(',')] : [])],
      ...['--format', 'json', '--format-version', 'v2', '--output', output, '--keep-local', '--kubeconfig', kubeconfig],
      ...(artifacts_folder ? ['--use-artifacts-from', settingsPath(settings, artifacts_folder)] : []),
    ];
    const passed = Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_VARIABLES.test(name)));
    const env = { PATH: SYSTEM_PATH, ...passed, HOME: home, KUBECONFIG: kubeconfig, KS_SKIP_UPDATE_CHECK: 'true' };
    const result = await run(program, args, { env, cwd: home, signal, timeoutMs: SCAN_MS_MAX });
    // No threshold is set, so any other status means that the scan itself failed.
    if (result.ok) return await readScan(output, "Kubescape's output");
    const lastLine = result.stderr.trim().split('\n').at(-1) ?? '';
    const said = lastLine.replaceAll(login.token, '[token]').replaceAll(home, '~').slice(0, 300);
    const fault = result.exitCode === undefined ? 'was stopped before its end' : `exited with ${result.exitCode}`;
    throw new MeshError('failed', `Kubescape ${fault}${said ? `: ${said}` : '.'}`, {
      nextStep: 'Run `kubescape scan` by hand with the same account.',
    });
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}

function kubeconfigOf(name: string, { url, ca, token }: Login): string {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name } }],
    clusters: [
      { name, cluster: { server: url, 'certificate-authority-data': ca && Buffer.from(ca).toString('base64') } },
    ],
    users: [{ name, user: { token } }],
  });
}
