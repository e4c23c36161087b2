import { dirname } from 'node:path';
import { packageRoot } from '@agent-cpr/proc';
import { execa } from 'execa';
import { expect, test, type TestContext } from 'vitest';
import { needProgram } from '../support/programs.ts';

const NIGHT_MS = 900_000;

/** A cluster of the oldest servers loses writes under these faults. */
function pathWithNewestServer(context: TestContext) {
  const server = process.env.NEWEST_NATS_SERVER;
  if (!server && !process.env.CI) context.skip('NEWEST_NATS_SERVER does not name a recent nats-server');
  return `${dirname(server!)}:${process.env.PATH}`;
}

function chaos(context: TestContext, ...flags: string[]) {
  for (const program of ['iptables', 'openssl']) needProgram(context, program);
  const options = {
    env: { PATH: pathWithNewestServer(context) },
    cwd: packageRoot(),
    preferLocal: true,
    reject: false,
    all: true,
    cancelSignal: context.signal,
  };
  return execa('tsx', ['scripts/chaos/main.ts', ...flags], options);
}

test('every guarantee holds through a short seeded night', { timeout: NIGHT_MS }, async (context) => {
  const { exitCode, stdout, all } = await chaos(context, '--seed', '1', '--faults', '25');
  expect(exitCode, String(all)).toBe(0);
  expect(stdout.match(/^held /gm)).toHaveLength(12);
});

test('the checker catches the breaking of each guarantee', { timeout: NIGHT_MS }, async (context) => {
  const { exitCode, stdout, all } = await chaos(context, '--sabotage');
  expect(exitCode, String(all)).toBe(0);
  expect(stdout.match(/^BROKEN /gm)).toHaveLength(12);
});
