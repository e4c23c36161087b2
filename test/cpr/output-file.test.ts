import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openOutput, rotateOutput } from '../../services/cpr/src/gateway/output-file.ts';
import { scratch } from '../support/scratch.ts';

test("a running gateway's output is rotated past 10 MiB, and it writes on at the start of the file", async () => {
  const [path, bytesMax] = [join(scratch(), 'gateway-output.log'), 10 * 1024 * 1024];
  await rotateOutput(path);
  const output = (await openOutput(path))!;
  await output.writeFile('x'.repeat(bytesMax));
  await rotateOutput(path);
  expect(statSync(path).size).toBe(bytesMax);
  await output.write('y');
  await rotateOutput(path);
  await output.write('later');
  await output.close();
  expect(readFileSync(path, 'utf8')).toBe('later');
  expect(statSync(`${path}.1`)).toMatchObject({ size: bytesMax + 1, mode: 0o100600 });
});
