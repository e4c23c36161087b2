import { jobUnitName } from '../../install/manager.ts';
import type { JobService } from '../../mesh/job-roles.ts';
import { failed, listed, ok, skipped, warning, type Check } from '../verdict.ts';

export const jobsCheck: Check = ({ jobs, units, config }, say) => {
  if (!jobs.value) return skipped('Jobs cannot be checked without a server that takes the login.');
  const { services, hasHadLeader, hasJetStream, status } = jobs.value;
  const isInstalled = (kind: JobService): boolean =>
    units.value?.some(({ name, owner }) => name === jobUnitName(kind) && owner === 'cpr') ?? false;
  const start = (kind: JobService): string =>
    isInstalled(kind) ? `systemctl --user restart ${jobUnitName(kind)}` : say.cpr(`serve ${kind}`);

  if (!status.value) {
    if (services.length === 0) return skipped('Jobs are not set up on this host.');
    if (jobs.value.isStoreDiskFull)
      return failed('The NATS server on this host has a full disk. Make room for its store.', say.cpr('cron status'));
    if (!hasJetStream && services.includes('orchestrator'))
      return failed(
        'The NATS server has no JetStream, where jobs are stored. Add this to its config, and restart it.',
        `echo 'jetstream { store_dir: "/var/lib/nats" }'`,
      );
    if (status.failure === 'forbidden')
      return warning(
        'This login may not ask about jobs. Grant it these subjects.',
        say.cpr('init --print-permissions'),
      );
    if (status.failure === 'busy') return failed('The orchestrator cannot use its store.', say.cpr('cron status'));
    const fix = services.includes('orchestrator') ? start('orchestrator') : say.cpr('cron status');
    return (hasHadLeader || services.some(isInstalled) ? failed : warning)(
      'No orchestrator answers, so no job fires.',
      fix,
    );
  }

  const { will_fire, workers, findings } = status.value;
  const live = workers.filter((worker) => worker.live);
  if (services.includes('worker') && !live.some(({ name }) => name === config.name))
    return failed(`This host's worker, ${say.name(config.name)}, is not live.`, start('worker'));
  if (will_fire)
    return ok(`An orchestrator leads, and jobs will fire on ${listed(live.map(({ name }) => say.name(name)))}.`);
  const codes = new Set(findings.flatMap(({ severity, code }) => (severity === 'critical' ? say.name(code) : [])));
  return failed(`Not every job will fire: ${listed([...codes])}.`, say.cpr('cron status'));
};
