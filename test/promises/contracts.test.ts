import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundles.ts';
import { listing, QUICK_CONTRACTS } from '../../scripts/promises/contracts.ts';
import { review, update } from '../../scripts/promises/review.ts';
import { catalog, leaf } from '../../scripts/promises/shapes/shape.ts';
import { scratch, write } from '../support/scratch.ts';
import { expectKept, reviewAfter } from './support.ts';

const contracts = QUICK_CONTRACTS.map((contract) => {
  let text: Promise<string> | undefined;
  return { ...contract, generate: () => (text ??= contract.generate()) };
});

test.for(contracts)('the code offers what $file promises', expectKept);

// Each edits the record, so that today's code is the later version.
test.for([
  ['schemas/config.json', '"stop_grace"', '"stop_wait"', 'gateway > stop_wait: was removed'],
  ['schemas/config.json', '"default": "30s"', '"default": "45s"', 'stop_grace: default was "45s", and is now "30s"'],
  ['schemas/jobs.json', '"maximum": 10,', '"maximum": 20,', 'retries: maximum was 20, and is now 10'],
  ['schemas/ops.json', '"fact-age"', '"fact-age", "tapes"', 'can no longer be "tapes"'],
  ['schemas/gate.json', '"required": ["kind"]', '"required": []', 'kind: is now required'],
  ['schemas/recovery.json', /"new_pid"/g, '"next_pid"', 'restart-gateway.result > next_pid: was removed'],
  ['schemas/calls.json', '"prune"', '"trim"', '(apply.params) > trim: was removed'],
  ['schemas/messages.json', '"stopped", "shutdown"', '"stopped"', 'shared heartbeat > leaving: may now be "shutdown"'],
  ['schemas/bus.json', '"upsert"', '"replace"', '(register.params) > replace: was removed'],
  ['contracts/commands.yaml', '--prune?', '--trim?', 'cpr cron apply > --trim: was removed'],
  ['contracts/commands.yaml', '--why:', '--why?:', 'cpr ops ack > --why: is now required'],
  ['contracts/commands.yaml', '--once?', '--single?', 'agent-cpr > --single: was removed'],
  ['contracts/commands.yaml', '--kit-file:', '--kit-file?:', 'a2a-spawn > --kit-file: is now required'],
  ['contracts/commands.yaml', 'a2a peek:', 'a2a glance:', 'a2a glance: was removed'],
  ['contracts/exit-statuses.yaml', "timeout: '3'", "timeout: '4'", 'cpr after timeout: can no longer be 4'],
  ['contracts/subjects.yaml', 'mesh.rollcall', 'mesh.roll', 'mesh.roll: was removed'],
  ['contracts/metrics.yaml', 'job_name:', 'job:', '> job: was removed'],
  ['contracts/mcp-tools.yaml', /^fleet:/m, 'census:', 'census: was removed'],
] as const)('a break of %s is named: %s', async ([file, from, to, fault]) => {
  const contract = contracts.find((one) => one.file === file)!;
  expect(await reviewAfter(contract, from, to)).toEqual({ state: 'broken', message: expect.stringContaining(fault) });
});

describe('the update', () => {
  const offering = (...names: string[]) =>
    listing('toy', 'give', () => catalog(names.map((name) => [name, leaf('subject')])));
  async function released(...names: string[]) {
    const root = scratch();
    const file = write(join(root, 'contracts/toy.yaml'), '');
    await update(offering(...names), root);
    return { root, file, text: readFileSync(file, 'utf8') };
  }

  test('is all that an addition asks for', async () => {
    const { root } = await released('old');
    const grown = offering('old', 'new');
    expect(await review(grown, root)).toMatchObject({
      state: 'grown',
      message: expect.stringContaining('npm run promises'),
    });
    await update(grown, root);
    expect(await review(grown, root)).toEqual({ state: 'kept' });
    expect(await review(offering('old'), root)).toMatchObject({ state: 'broken' });
  });

  test('blesses no break, even beside an addition or with the file removed', async () => {
    const { root, file, text } = await released('old');
    expect(await update(offering('new'), root)).toMatchObject({ message: expect.stringContaining('old: was removed') });
    expect(readFileSync(file, 'utf8')).toBe(text);
    rmSync(file);
    expect(await update(offering('new'), root)).toMatchObject({ state: 'broken' });
  });
});

test('the package ships the schemas', () => {
  expect(JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).files).toContain('schemas');
});
