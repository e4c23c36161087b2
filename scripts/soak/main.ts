import { appendFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { EXIT, messageOf } from '@agent-cpr/protocol';
import { Lab } from '../bench/lab.ts';
import { faultsOf, reportOf } from './report.ts';
import { soak } from './soak.ts';
import type { Reading } from './verdict.ts';

const MINUTES = { least: 0.1, most: 1440 };

function readOptions(): { minutes: number; samples?: string } {
  try {
    const { values } = parseArgs({
      options: { minutes: { type: 'string', default: '30' }, samples: { type: 'string' } },
    });
    const minutes = Number(values.minutes);
    if (!(minutes >= MINUTES.least && minutes <= MINUTES.most))
      throw new Error(`--minutes takes a number from ${MINUTES.least} to ${MINUTES.most}.`);
    if (values.samples !== undefined) writeFileSync(values.samples, '');
    return { minutes, samples: values.samples };
  } catch (error) {
    console.error(`${messageOf(error)}\nUse: npm run soak -- [--minutes 30] [--samples FILE]`);
    process.exit(EXIT.usage);
  }
}

const { minutes, samples } = readOptions();
const keep = (sample: Reading[]): void => {
  const values = Object.fromEntries(sample.map(({ name, value }) => [name, value]));
  if (samples !== undefined) appendFileSync(samples, `${JSON.stringify({ at: new Date(), ...values })}\n`);
};

const lab = new Lab();
const interrupt = (): void => void lab.close().finally(() => process.exit(130));
process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
console.error(`Soaking a mesh in ${lab.folder} for ${minutes} minutes.`);
try {
  const result = await soak(lab, minutes * 60_000, keep);
  console.log(reportOf(result));
  if (faultsOf(result).length > 0) process.exitCode = EXIT.failed;
} catch (error) {
  console.error(`The soak failed: ${messageOf(error)}`);
  process.exitCode = EXIT.failed;
}
await lab.close();
process.exit();
