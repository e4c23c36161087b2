import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { EXIT, MeshError, messageOf } from '@agent-cpr/protocol';
import { checkAll } from './checks/index.ts';
import type { Evidence } from './evidence.ts';
import { passNight } from './night.ts';
import { INTERRUPTED, runInSandbox } from './sandbox.ts';
import { FAULT_KINDS, scheduleOf } from './schedule.ts';

const USAGE = 'npm run chaos -- [--seed N] [--faults N] [--without KIND,...] [--keep] [--sabotage] | --check FOLDER';
const FAULTS_MAX = 1000;
const VIOLATIONS_SHOWN = 12;

const OPTIONS = {
  seed: { type: 'string', default: '1' },
  faults: { type: 'string', default: '40' },
  without: { type: 'string' },
  keep: { type: 'boolean', default: false },
  sabotage: { type: 'boolean', default: false },
  check: { type: 'string' },
  /** Given to the copy in the sandbox: the folder to work in. */
  inside: { type: 'string' },
} as const;

const evidenceFile = (folder: string): string => join(folder, 'evidence.json');

async function main(): Promise<number> {
  const { values: flags } = parseArgs({ options: OPTIONS });
  const [seed, count] = [Number(flags.seed), flags.sabotage ? 0 : Number(flags.faults)];
  if (!Number.isInteger(seed) || !Number.isInteger(count) || count < 0 || count > FAULTS_MAX)
    throw new MeshError('usage', `--seed takes a whole number, and --faults one up to ${FAULTS_MAX}.`);
  const unwanted = flags.without?.split(',') ?? [];
  const kinds = FAULT_KINDS.filter((kind) => !unwanted.includes(kind));
  if (kinds.length === 0 || kinds.length + unwanted.length !== FAULT_KINDS.length)
    throw new MeshError('usage', `--without takes some of ${FAULT_KINDS.join(', ')}.`);
  if (flags.check !== undefined) return judge(flags.check, flags.sabotage);
  if (flags.inside !== undefined) {
    const evidence = await passNight(flags.inside, scheduleOf(seed, count, kinds), flags.sabotage);
    writeFileSync(evidenceFile(flags.inside), JSON.stringify(evidence));
    return EXIT.done;
  }
  const folder = mkdtempSync(join(tmpdir(), 'cpr-chaos-'));
  const status = (await runInSandbox([...process.argv.slice(2), '--inside', folder])) || judge(folder, flags.sabotage);
  if ((status === EXIT.done || status === INTERRUPTED) && !flags.keep) rmSync(folder, { recursive: true });
  else console.log(`The logs${existsSync(evidenceFile(folder)) ? ' and the evidence' : ''} are in ${folder}.`);
  return status;
}

/** Prints each guarantee's verdict. After sabotage, each must be broken. */
function judge(folder: string, isSabotaged: boolean): number {
  if (!existsSync(evidenceFile(folder)))
    throw new MeshError('usage', `${folder} has no evidence.json.`, {
      nextStep: 'Name the folder that a run has kept.',
    });
  const findings = checkAll(JSON.parse(readFileSync(evidenceFile(folder), 'utf8')) as Evidence);
  let isAsExpected = true;
  for (const { guarantee, checked, unit, violations } of findings) {
    const verdict = violations.length > 0 ? 'BROKEN' : checked > 0 ? 'held' : 'UNTESTED';
    isAsExpected &&= verdict === (isSabotaged ? 'BROKEN' : 'held');
    console.log(`${verdict.padEnd(8)} ${guarantee} (${checked} ${unit})`);
    for (const violation of violations.slice(0, VIOLATIONS_SHOWN)) console.log(`           ${violation}`);
    if (violations.length > VIOLATIONS_SHOWN)
      console.log(`           and ${violations.length - VIOLATIONS_SHOWN} more`);
  }
  if (!isSabotaged && !isAsExpected) console.log('Some versions of nats-server fail by themselves: see docs/chaos.md.');
  if (isSabotaged) console.log(`The checker ${isAsExpected ? 'caught every' : 'MISSED an'} act of sabotage.`);
  return isAsExpected ? EXIT.done : EXIT.failed;
}

process.exit(
  await main().catch((error: unknown) => {
    console.error(`${messageOf(error)}\n${(error instanceof MeshError && error.nextStep) || USAGE}`);
    return EXIT.usage;
  }),
);
