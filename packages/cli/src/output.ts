import { EXIT, systemCodeOf, type MeshError } from '@agent-cpr/protocol';
import type { Globals } from './globals.ts';
import { asTyped } from './invocation.ts';
import { clean, indent, labelled, roomOn, styleFor, type Style } from './style.ts';

export function print(lines: readonly string[], stream: NodeJS.WriteStream = process.stdout): void {
  if (lines.length > 0) stream.write(`${lines.join('\n')}\n`);
}

/** Prints another program's output. A pipe gets it as it is. A terminal must not obey it. */
export function printOutput(text: string): void {
  process.stdout.write(process.stdout.isTTY ? clean(text) : text);
}

/** Prints JSON text. JSON lets a string hold characters that a terminal obeys, so those are escaped. */
export function printJsonText(json: string): void {
  print([json.replace(/[\x7f-\x9f]/g, (char) => `\\u00${char.charCodeAt(0).toString(16)}`)]);
}

/** Prints a command's outcome: `value` with --json, else the lines for people. */
export function report(globals: Globals, value: unknown, render: (style: Style) => string[]): void {
  if (globals.json) printJsonText(JSON.stringify(value));
  else print(render(styleFor()));
}

/** On stderr, so that stdout holds only what was asked for. */
export function remark(globals: Globals, render: (style: Style) => string[]): void {
  if (!globals.json) print(render(styleFor(process.stderr)), process.stderr);
}

export function warn(globals: Globals, warnings: readonly string[]): void {
  remark(globals, (style) =>
    warnings.flatMap((text) => {
      // Further lines are commands, which wrapping would spoil for pasting.
      const [first = '', ...rest] = clean(text).split('\n');
      return [...labelled(`${style.yellow('warning:')} `, first, roomOn(process.stderr)), ...rest];
    }),
  );
}

/** Sets the exit status, unless a worse one is set already. */
export function raiseExitStatus(status: number): void {
  process.exitCode = Math.max(Number(process.exitCode ?? EXIT.done), status);
}

/** What to do next, with its commands as this user types them. */
export function nextStepLines(
  nextStep: string | undefined,
  globals: Globals,
  style: Style,
  room: number = Infinity,
): string[] {
  if (!nextStep) return [];
  const label = `${style.dim('next:')} `;
  const text = asTyped(clean(nextStep), globals);
  if (nextStep.startsWith('cpr ')) return labelled(label, style.cyan(text), Infinity);
  // A command outside backticks could be split by wrapping.
  const isWrappable = !/(^|\s)cpr /.test(nextStep.replace(/`[^`]*`/g, ''));
  const painted = text.replace(/`([^`\n]+)`/g, (_, command: string) => `\`${style.cyan(command)}\``);
  return labelled(label, painted, isWrappable ? room : Infinity);
}

/** Prints a failure for people, on stderr. */
export function printError(error: MeshError, globals: Globals, label: string = 'error'): void {
  const { stderr } = process;
  const style = styleFor(stderr);
  const log = error.log?.length ? ['The log ends:', ...indent(error.log.map(clean), style.dim('| '))] : [];
  const details = indent([...log, ...nextStepLines(error.nextStep, globals, style, roomOn(stderr, 2))]);
  print(
    [...labelled(`${style.bold(style.red(`${label}:`))} `, clean(error.message), roomOn(stderr)), ...details],
    stderr,
  );
}

/** A reader that has left, as with `| head`, is no fault. Any other failed write is. */
export function guardOutput(): void {
  process.stderr.on('error', () => undefined);
  process.stdout.on('error', (error: Error) => {
    if (systemCodeOf(error) === 'EPIPE') return;
    print([`error: Could not write the output: ${error.message}`], process.stderr);
    raiseExitStatus(EXIT.failed);
  });
}

/** Exits once all that was printed has left the process. */
export async function flushAndExit(): Promise<never> {
  for (const stream of [process.stdout, process.stderr]) await new Promise((resolve) => stream.write('', resolve));
  process.exit();
}
