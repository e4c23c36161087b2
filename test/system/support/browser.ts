import { ownProgram } from '@agent-cpr/proc';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, type TestContext } from 'vitest';
import { account } from '../../support/processes.ts';
import { needProgram } from '../../support/programs.ts';
import { eventually, freePort, write } from '../../support/scratch.ts';

const QUIET = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];

/** A real `cpr up --practice`, and its page in Chromium. `faults` gathers script errors, policy violations and foreign requests. */
export async function openPractice(context: TestContext, web: Record<string, unknown> = {}) {
  const executablePath = needProgram(context, 'chromium');
  needProgram(context, 'nats-server');
  const user = account();
  const [port, natsPort] = [await freePort(), await freePort()];
  const url = `http://127.0.0.1:${port}/`;
  write(user.configFile, JSON.stringify({ name: 'mink', web: { port, ...web } }), 0o600);
  const up = user.start([...ownProgram('cpr'), 'up', '--practice', '--port', String(natsPort)]);
  const browser = await chromium.launch({ executablePath, args: QUIET });
  onTestFinished(() => browser.close());
  await eventually(() => expect(up.output.stdout + up.output.stderr).toContain(`127.0.0.1:${port}`), 90_000);

  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
  page.on('console', (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
  await page.goto(url);

  const cpr = async (...args: string[]) => {
    const ended = await user.cpr(...args, '--nats', `127.0.0.1:${natsPort}`);
    expect(ended.status, ended.stdout + ended.stderr).toBe(0);
    return ended.stdout;
  };
  return { user, url, page, faults, cpr };
}
