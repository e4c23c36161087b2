import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findSystemProgram, run, SYSTEM_PATH, type RunResult } from '@agent-cpr/proc';
import { parseJson } from '@agent-cpr/protocol';
import * as z from 'zod';
import type { GateSettings } from '../settings.ts';
import { unescaped } from './readings.ts';
import { refusal, refuseFaults, scannerFailure, type Part } from './refusal.ts';

const TIMEOUT_MS = 30_000;
/** Its usual 1 also stands for any fatal error. */
const LEAKS_EXIT = 77;
/** It skips input that starts like a binary file. */
const FIRST_LINE = 'Text to publish follows.';
const reportSchema = z.array(z.object({ RuleID: z.string(), StartLine: z.number() }));

async function inEmptyFolder(parent: string, use: (folder: string) => Promise<void>): Promise<void> {
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(parent, 'scan-'));
  await use(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

function howItEnded({ timedOut, exitCode }: RunResult): string {
  if (timedOut) return `took over ${TIMEOUT_MS / 1000}s`;
  return exitCode === undefined ? 'did not start, or was killed' : `exited with ${exitCode}`;
}

/** Scans each line as typed and unescaped. Its folder and environment are bare, since either could replace its rules. */
export async function scanWithGitleaks(settings: GateSettings, parts: readonly Part[]): Promise<void> {
  const program = settings.gitleaks ?? findSystemProgram('gitleaks');
  if (program === undefined) return;
  const typed = parts.flatMap(({ name, text }) => text.split('\n').map((text, at) => ({ name, text, line: at + 1 })));
  const lines = [...typed, ...typed.map((one) => ({ ...one, text: unescaped(one.text) }))];
  await inEmptyFolder(settings.state_folder, async (cwd) => {
    const path = join(cwd, 'report.json');
    const flags = ['--no-banner', '--redact', '--ignore-gitleaks-allow', '--exit-code', String(LEAKS_EXIT)];
    const result = await run(
      program,
      ['detect', '--pipe', ...flags, '--report-format', 'json', '--report-path', path],
      {
        cwd,
        env: { PATH: SYSTEM_PATH, HOME: cwd },
        input: [FIRST_LINE, ...lines.map(({ text }) => text), ''].join('\n'),
        timeoutMs: TIMEOUT_MS,
      },
    );
    if (!result.ok && result.exitCode !== LEAKS_EXIT) throw scannerFailure('gitleaks', howItEnded(result));
    const leaks = reportSchema.safeParse(parseJson(await readFile(path, 'utf8').catch(() => ''))).data;
    if (result.ok && leaks?.length === 0) return;
    const [leak] = leaks ?? [];
    if (!leak) throw scannerFailure('gitleaks', 'left no report that can be read');
    const { name, line } = lines[leak.StartLine - 2] ?? { name: 'text', line: 1 };
    const what = `holds a secret, by the gitleaks rule ${leak.RuleID.replace(/[^\w-]/g, '').slice(0, 64)}`;
    refuseFaults(name, [{ line, what }], 'Take it out, and send again.');
  });
}

/** The user's own check. What it prints could quote a secret, so only a line number is taken from it. */
export async function runCheck(settings: GateSettings, text: string, variables: Record<string, string>): Promise<void> {
  const { check } = settings;
  if (check === undefined) return;
  const [program = '', ...args] = typeof check === 'string' ? ['/bin/sh', '-c', check] : check;
  await inEmptyFolder(settings.state_folder, async (cwd) => {
    const file = join(cwd, 'text.md');
    await writeFile(file, text);
    const env = { PATH: SYSTEM_PATH, HOME: cwd, GATE_FILE: file, ...variables };
    const result = await run(program, args, { cwd, env, input: text, timeoutMs: TIMEOUT_MS });
    if (result.ok) return;
    if (result.exitCode !== 1) throw scannerFailure('the check command', howItEnded(result));
    const [, line] = /(?:^|text\.md:|\bline )(\d{1,6})\b/m.exec(`${result.stdout}\n${result.stderr}`) ?? [];
    throw refusal(
      `the check command rejects ${line ? `line ${line}` : 'the text'}.`,
      `Run the check of ${settings.file} on the text to see why.`,
    );
  });
}
