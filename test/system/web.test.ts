import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually, write } from '../support/scratch.ts';
import { openPractice } from './support/browser.ts';

const SLOW = { timeout: 180_000 };

test('a frozen gateway turns the page red, then green; a silent service is never green', SLOW, async (context) => {
  const { user, page, faults, cpr } = await openPractice(context);
  await page.locator('.verdict.good').waitFor();
  await page.getByRole('link', { name: 'rune', exact: true }).focus();
  expect(await page.getByRole('button').count()).toBe(0);

  process.kill(JSON.parse(await cpr('status', 'rune', '--json')).result.gateway.pid, 'SIGSTOP');
  await page.locator('.verdict.bad').waitFor();
  await page.waitForFunction('/needs? you/.test(document.title)');
  await page.locator('.verdict.good').waitFor();
  await eventually(async () =>
    expect(await page.locator('.timeline', { hasText: 'asked by' }).first().textContent()).toMatch(
      /fault.*action.*asked by rune.*recovery/s,
    ),
  );
  expect(await page.locator(':focus').textContent()).toBe('rune');

  const { pid } = JSON.parse(readFileSync(join(user.env.CPR_HOME, 'state/web/running.json'), 'utf8'));
  process.kill(pid, 'SIGSTOP');
  await page.getByText(/What you see is \d+s old/).waitFor();
  expect(await page.title()).toContain('out of date');
  expect(await page.locator('main:not(.stale) .good').count()).toBe(0);
  process.kill(pid, 'SIGCONT');
  await page.locator('.verdict.good').waitFor();
  process.kill(pid, 'SIGTERM');
  await page.getByRole('heading', { name: 'This page is out of date' }).waitFor();
  expect(faults).toEqual([]);
});

test('with the token, an operator on a phone runs a job and reads its live output as text', SLOW, async (context) => {
  const token = 'a-token-for-this-test-alone';
  const { user, url, page, faults, cpr } = await openPractice(context, { token, actions: true });
  const markup = '<img src=x><b>bold</b>';
  const gate = join(user.home, 'go');
  await cpr(
    'cron',
    'add',
    'report',
    '--schedule',
    'every 12h',
    '--script',
    `echo '${markup}'; until [ -e ${gate} ]; do sleep 0.1; done; echo finished`,
  );
  await page.setViewportSize({ width: 360, height: 740 });
  await page.getByLabel('Token').fill('wrong');
  await page.keyboard.press('Enter');
  await page.getByText('Failed.').waitFor();
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');

  await page.getByRole('link', { name: 'Jobs', exact: true }).click();
  await page.getByLabel('Filter Jobs').fill('absent');
  await page.getByText('Nothing here holds').waitFor();
  expect(page.url()).toBe(`${url}?view=jobs&q=absent`);
  await page.goBack();
  await page.getByRole('link', { name: 'report', exact: true }).click();
  await page.getByRole('button', { name: 'Run report' }).click();
  expect(await cpr('cron', 'runs', 'report')).not.toContain('running');
  await page.getByRole('dialog').getByRole('button', { name: 'Run' }).click();
  await page.getByRole('dialog').getByText('Done.').waitFor();
  await page.locator('.output', { hasText: markup }).waitFor();
  expect(await page.locator('.output *').count()).toBe(0);
  write(gate, '');
  await page.locator('.output', { hasText: 'finished' }).waitFor();
  expect(await page.getByRole('dialog').isVisible()).toBe(true);

  for (const view of [
    'overview',
    'attention',
    'fleet',
    'agent&name=rune',
    'incidents',
    'jobs',
    'job&name=report',
    'teams',
    'peers',
    'findings',
    'spend',
  ]) {
    await page.goto(`${url}?view=${view}`);
    await page.locator('section').first().waitFor();
    expect(await page.evaluate('document.documentElement.scrollWidth'), view).toBeLessThanOrEqual(360);
  }
  expect(faults).toEqual([]);
});
