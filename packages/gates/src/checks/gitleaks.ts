import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { findSystemProgram, run, SYSTEM_PATH } from '@agent-cpr/proc';
import { parseJson } from '@agent-cpr/protocol';
import * as z from 'zod';
import { unmuted } from '../inert.ts';
import type { GateSettings } from '../settings.ts';
import { unescaped } from './readings.ts';
import { refuseFaults, scannerFailure, type Part } from './refusal.ts';
import { howItEnded, inEmptyFolder, TIMEOUT_MS } from './scanner-run.ts';
import { windowsOf } from './sliding-windows.ts';

/** Its usual 1 also stands for any fatal error. */
const LEAKS_EXIT = 77;
/** It skips input that starts like a binary file. */
const FIRST_LINE = 'Text to publish follows.\n';
const reportSchema = z.array(z.object({ RuleID: z.string(), StartLine: z.number(), File: z.string().default('') }));

/** Scans each line as typed and unescaped. Its folder and environment are bare, since either could replace its rules. */
export async function scanWithGitleaks(settings: GateSettings, parts: readonly Part[]): Promise<void> {
  const program = settings.gitleaks ?? findSystemProgram('gitleaks');
  if (program === undefined) return;
  const typed = parts.flatMap(({ name, text }) => text.split('\n').map((text, at) => ({ name, text, line: at + 1 })));
  const lines = [...typed, ...typed.map((one) => ({ ...one, text: unescaped(one.text) }))];
  // Debian's gitleaks has no flag that overrides a line's own `gitleaks:allow`.
  const windows = windowsOf(lines.map(({ text }) => `${unmuted(text)}\n`).join(''));
  await inEmptyFolder(settings.state_folder, async (cwd) => {
    await mkdir(join(cwd, 'texts'));
    for (const [index, { bytes }] of windows.entries())
      await writeFile(join(cwd, 'texts', `${index}.txt`), Buffer.concat([Buffer.from(FIRST_LINE), bytes]));
    const path = join(cwd, 'report.json');
    const flags = ['--no-banner', '--redact', '--exit-code', String(LEAKS_EXIT), '--report-format', 'json'];
    const result = await run(program, ['detect', '--no-git', '--source', 'texts', ...flags, '--report-path', path], {
      cwd,
      env: { PATH: SYSTEM_PATH, HOME: cwd },
      timeoutMs: TIMEOUT_MS,
    });
    if (!result.ok && result.exitCode !== LEAKS_EXIT) throw scannerFailure('gitleaks', howItEnded(result));
    const leaks = reportSchema.safeParse(parseJson(await readFile(path, 'utf8').catch(() => ''))).data;
    if (result.ok && leaks?.length === 0) return;
    const [leak] = leaks ?? [];
    if (!leak) throw scannerFailure('gitleaks', 'left no report that can be read');
    const linesBefore = windows[parseInt(basename(leak.File))]?.linesBefore ?? 0;
    const { name, line } = lines[linesBefore + leak.StartLine - 2] ?? { name: 'text', line: 1 };
    const what = `holds a secret, by the gitleaks rule ${leak.RuleID.replace(/[^\w-]/g, '').slice(0, 64)}`;
    refuseFaults(name, [{ line, what }], 'Take it out, and send again.');
  });
}
