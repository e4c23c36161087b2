import { rmSync, writeFileSync } from 'node:fs';
import { eventSchema, type MeshEvent } from '@agent-cpr/protocol';
import { expect, test } from 'vitest';
import { codesOf, once, recordedEvents, startDaemon, writeConfig } from '../support/daemon.ts';
import { startNats } from '../support/nats.ts';
import { account } from '../support/processes.ts';
import { eventually } from '../support/scratch.ts';

async function running(config: Record<string, unknown>) {
  const [user, nats] = [account(), await startNats()];
  writeConfig(user, config);
  return { user, nats, daemon: await startDaemon(user, nats) };
}

test('every change, done, failed or refused, over NATS or --once, is recorded and published once', async () => {
  const { user, daemon } = await running({
    watch: { every: '100ms' },
    allow: { unproven: ['ping', 'status', 'hold', 'restart-gateway'] },
  });
  const heard: MeshEvent[] = [];
  daemon.connection.subscribe('mesh.event.rune.>', {
    callback: (_, message) => void heard.push(eventSchema.parse(message.json())),
  });
  await daemon.status();
  await daemon.ask('hold', {}, { source: 'clomp' });
  await daemon.ask('restart-gateway', { confirm: true });
  await daemon.ask('release');
  await once(user, { command: 'release' });

  const brief = (events: MeshEvent[]) =>
    events.map(({ command, sender, label, outcome }) => [command, sender, label, outcome].join(' ')).sort();
  await eventually(() =>
    expect(brief(heard)).toEqual([
      'hold unproven clomp ok',
      'release local  ok',
      'release unproven  forbidden',
      'restart-gateway unproven  failed',
    ]),
  );
  expect(brief([...recordedEvents(user), ...recordedEvents(user, 'refusals.jsonl')])).toEqual(brief(heard));
});

test('callers on the plain subject are listed, also after a restart', async () => {
  const { user, nats, daemon } = await running({});
  await daemon.ask('logs', {}, { source: 'old-bot' });
  await daemon.ask('ping', {}, { source: 'old-bot' });
  daemon.child.kill('SIGTERM');
  await daemon.ended;
  const { plain_callers: callers } = await (await startDaemon(user, nats)).status();
  expect(callers).toContainEqual({ source: 'old-bot', commands: ['logs', 'ping'], last_at: expect.any(String) });
});

test('SIGHUP applies a good config, and a bad or missing one leaves the old in force', async () => {
  const { user, daemon } = await running({ allow: { unproven: ['ping', 'status'] } });
  const reload = async (expected: string) => {
    daemon.output.stderr = '';
    daemon.child.kill('SIGHUP');
    await daemon.printed(expected);
  };
  writeFileSync(user.configFile, 'allow: { unproven: all }\nwatch: { hael: true }\n');
  await reload('config.yaml:2: watch.hael is not a known key. Did you mean heal?');
  rmSync(user.configFile);
  await reload('is gone');
  expect((await daemon.ask('hold')).error.code).toBe('forbidden');
  expect(codesOf(await daemon.status())).toContain('reload_refused');

  writeConfig(user, { allow: { unproven: 'all' }, gateway: { stop_grace: '1s' } });
  await reload('Reloaded the config');
  expect((await daemon.ask('hold')).ok).toBe(true);
  expect(codesOf(await daemon.status())).not.toContain('reload_refused');
});

test('a roll call brings a heartbeat with the state of the gateway, out of turn', async () => {
  const { daemon } = await running({});
  await daemon.printed('The gateway is absent');
  const beats: unknown[] = [];
  daemon.connection.subscribe('mesh.beat.rune', { callback: (_, message) => void beats.push(message.json()) });
  // In turn, ten beats would take 50 seconds.
  await eventually(() => {
    daemon.connection.publish('mesh.rollcall');
    expect(beats.length).toBeGreaterThan(10);
  });
  expect(beats.at(-1)).toMatchObject({ agent: 'rune', every_s: 5, gateway: { state: 'absent', pid: null } });
});
