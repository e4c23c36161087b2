import { AGENT_NAMES } from '@agent-cpr/protocol';
import { InvalidArgumentError, type Command } from 'commander';

type Parse = (text: string, before: string[] | undefined) => unknown;

const list: Parse = (text, before = []) => [...before, ...text.split(',').flatMap((word) => word.trim() || [])];
const repeated: Parse = (text, before = []) => [...before, text];
const number: Parse = (text) => {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError('It must be a number.');
  return Number(text);
};

const FLAGS: [flag: string, description: string, parse?: Parse][] = [
  ['--schedule <when>', '"every 5m", a cron line, "in 30m" or an ISO time.'],
  ['--timezone <zone>', 'The zone of a cron line; UTC by default.'],
  ['--script <command>', 'For the shell. With --prompt, its output joins the prompt.'],
  ['--prompt <text>', 'For an agent, in a fresh session.'],
  ['--agent <name>', `One of ${AGENT_NAMES.join(', ')}; hermes by default.`],
  ['--agent-command <command>', 'Any other agent; it gets the prompt on stdin.'],
  ['--model <name>', "The agent's model."],
  ['--provider <name>', "The model's provider."],
  ['--skills <names>', 'Skills to load, with commas between.', list],
  ['--toolsets <names>', 'Toolsets to allow.', list],
  ['--host <name>', 'The worker that runs it.'],
  ['--workdir <dir>', 'The folder it runs in, on that host.'],
  ['--env <NAME=value>', 'A variable, stored and shown as it is. Repeatable.', repeated],
  ['--hermes-home <dir>', "A Hermes home other than the worker's."],
  ['--script-style <style>', "shell, or hermes for a file in that home's scripts."],
  ['--after <jobs>', 'Run only after these have succeeded.', list],
  ['--after-timeout <duration>', 'How long to wait for them.'],
  ['--max-age <duration>', 'Reuse a success of theirs up to this old.'],
  ['--context-from <jobs>', 'Pass their latest output along.', list],
  ['--deliver <targets>', 'local, origin, all, a named target or telegram:42.', list],
  ['--origin <where>', 'The chat for origin: AGENT:PLATFORM:CHAT[:THREAD].'],
  ['--overlap <rule>', 'skip (the default), queue or replace.'],
  ['--catch-up <rule>', 'once (the default), skip or all.'],
  ['--run-timeout <duration>', "The job's timeout: how long a run may take."],
  ['--retries <number>', 'More tries after a failure.', number],
  ['--repeat <number>', 'How many runs in all; 0 is for ever.', number],
  ['--run-as <user>', 'The OS user to run as.'],
  ['--identity <name>', 'A key with the ops or team role, for the run.'],
  ['--budget <usd>', 'The most it may spend in a day.', number],
  ['--paused', 'Add it paused.'],
];

/** A flag for each field of a job. */
export function addJobFlags(command: Command): Command {
  for (const [flag, description, parse] of FLAGS) {
    const option = command.createOption(flag, description);
    command.addOption(parse ? option.argParser(parse as (text: string, before: unknown) => unknown) : option);
  }
  return command;
}
