import { messageOf, timerDelay, type GatewayState } from '@agent-cpr/protocol';
import { currentRedactor, type Agent } from './agent.ts';
import type { Logger } from './log.ts';
import type { RepairQueue } from './repairs/queue.ts';

/** Checks the gateway at a fixed rate, logs each change of state, and finishes any repair that was cut short. */
export function watchGateway(agent: Agent, repairs: RepairQueue, log: Logger, signal: AbortSignal): void {
  const { config, gateway, state } = agent;
  let lastState: GatewayState | undefined;
  let isChecking = false;

  async function check(): Promise<void> {
    if (!repairs.isIdle) return;
    const resumed = await repairs.resume();
    if (resumed) log.warn({ ok: resumed.ok }, 'Finished a repair that was cut short.');
    const seen = await gateway.observer.observe({ routine: true });
    const isWell = !seen.inTransition && (seen.state === 'running' || seen.state === 'degraded');
    if (isWell && (await state.leftDown.read())) await state.leftDown.write(undefined);
    if (seen.state === lastState) return;
    lastState = seen.state;
    await currentRedactor(agent);
    log[isWell ? 'info' : 'warn'](
      { state: seen.state, gateway_pid: seen.live?.process.pid, findings: seen.findings.map(({ code }) => code) },
      `The gateway is ${seen.state}.`,
    );
  }

  const tick = (): void => {
    if (isChecking) return;
    isChecking = true;
    void check()
      .catch((error: unknown) => log.error(`Could not check the gateway: ${messageOf(error)}`))
      .finally(() => (isChecking = false));
  };
  const timer = setInterval(tick, timerDelay(config.watch.everyMs));
  signal.addEventListener('abort', () => clearInterval(timer));
  tick();
}
