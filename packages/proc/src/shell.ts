/** The exit statuses with which a shell says that it cannot run, or cannot find, a program. */
export const SHELL_CANNOT_RUN: readonly number[] = [126, 127];

/** The argument list for a command from the config: text goes to the shell, a list is run as it is. */
export function commandArguments(command: string | readonly string[]): [string, ...string[]] {
  if (typeof command === 'string') return ['/bin/sh', '-c', command];
  return [command[0] ?? '', ...command.slice(1)];
}

/** Quotes a word for a command line that a person will paste. */
export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
