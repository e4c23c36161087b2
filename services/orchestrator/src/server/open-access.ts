import { deniedToStrangers } from '@agent-cpr/bus';
import { jobSubjects } from '@agent-cpr/calls';
import { OPERATOR } from '@agent-cpr/config';
import type { Service } from '@agent-cpr/runtime';

/** Says so, with the fix, when a client without a login can reach the jobs. The orchestrator itself runs none, so it goes on. */
export async function warnIfOpen({ config: { nats }, log }: Service, server: string): Promise<void> {
  const url = nats.servers.find((one) => one.endsWith(`//${server}`)) ?? `nats://${server}`;
  // With no reply subject, and no stream that takes store.probe, these do nothing.
  const rights = [jobSubjects.call('apply', OPERATOR), '$JS.API.INFO', 'store.probe'].map((subject) => ({
    subject,
    body: '',
  }));
  const denied = await deniedToStrangers(url, nats, rights, { label: 'agent-cpr orchestrator' }).catch(() => rights);
  if (denied.length === rights.length) return;
  log.warn(
    {
      next_step:
        'Run `cpr init` for a server with keys. On your own, add authorization { users: [...] } with the permissions ' +
        'from `cpr init --print-permissions`, and deny "mesh.>", "store.>" and "$JS.>" to a no_auth_user.',
    },
    `The NATS server at ${url} lets a client without a login change jobs, and so run commands on every worker.`,
  );
}
