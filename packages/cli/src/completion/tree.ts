import type { Command } from 'commander';

export interface Word {
  text: string;
  help: string;
}

export interface CompletedFlag extends Word {
  /** What follows the flag, if anything does. */
  value?: 'path' | 'other';
}

/** What may be typed after one command. */
export interface Point {
  /** Such as `cpr status`. */
  path: string;
  /** Subcommands, or the choices of an argument. */
  words: Word[];
  flags: CompletedFlag[];
}

/** One point for `command`, and one for each command below it. */
export function completionPoints(command: Command, path: string = command.name()): Point[] {
  const help = command.createHelp();
  const subcommands = help.visibleCommands(command);
  const choices = command.registeredArguments.flatMap((argument) => argument.argChoices ?? []);
  const flags = [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)].map(
    (option): CompletedFlag => ({
      text: option.long ?? option.short ?? '',
      help: option.description,
      ...(option.required && { value: /<(file|dir|path)>/i.test(option.flags) ? 'path' : 'other' }),
    }),
  );
  const words = [
    ...subcommands.map((sub) => ({ text: sub.name(), help: help.subcommandDescription(sub) })),
    ...choices.map((text) => ({ text, help: '' })),
  ];
  return [
    { path, words, flags },
    ...subcommands.flatMap((sub) => {
      const below = `${path} ${sub.name()}`;
      return sub.name() === 'help' ? [{ path: below, words, flags: [] }] : completionPoints(sub, below);
    }),
  ];
}
