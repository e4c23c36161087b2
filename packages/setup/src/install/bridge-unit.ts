import { loadBridgeSettings } from '@agent-cpr/peers';
import { hasBridgeStarted, needsBridge } from '../bridge.ts';
import { serviceUnitText } from './job-units.ts';
import { jobUnitName } from './manager.ts';
import type { UnitKind } from './units.ts';

/** A backend that is not ready fails no install: messages wait for it, and `cpr doctor` says why. */
export const bridgeUnit = (): UnitKind => ({
  name: jobUnitName('bridge'),
  label: 'bridge',
  isNeeded: needsBridge,
  text: (daemon) => serviceUnitText('bridge', daemon),
  async plan({ daemon }) {
    await loadBridgeSettings(daemon.config, { ...process.env, ...daemon.variables });
    return {
      text: await serviceUnitText('bridge', daemon),
      login: daemon.login,
      mayKeepRunning: false,
      isServing: (pid) => hasBridgeStarted(daemon.config, pid),
    };
  },
});
