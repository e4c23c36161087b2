import { loadWebSettings, readWebRecord } from '@agent-cpr/config';
import { serviceUnitText } from './job-units.ts';
import { jobUnitName } from './manager.ts';
import type { UnitKind } from './units.ts';

/** Every user of a host can read a page on its loopback, so none is installed unless the config has the block. */
export const webUnit = (): UnitKind => ({
  name: jobUnitName('web'),
  label: 'web page',
  isNeeded: (config) => Promise.resolve(config.namesWeb),
  text: (daemon) => serviceUnitText('web', daemon),
  async plan({ daemon }) {
    const { paths } = daemon.config;
    await loadWebSettings(paths, { ...process.env, ...daemon.variables });
    return {
      text: await serviceUnitText('web', daemon),
      login: daemon.login,
      mayKeepRunning: false,
      isServing: async (pid) => (await readWebRecord(paths))?.pid === pid,
    };
  },
});
