import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '@agent-cpr/proc';
import type { Truth } from '../evidence.ts';
import type { HostName } from '../schedule.ts';
import { succeed } from './shell.ts';

const NOW = '$(date +%s%3N)';
const OWNER = ['-c', 'user.name=Owner', '-c', 'user.email=owner@example.org'];

/** The scripts that the mesh runs. Each writes down what it really did, in a folder that no fault reaches. */
export class Witness {
  readonly #folder: string;
  readonly #remote: string;

  constructor(folder: string) {
    this.#folder = folder;
    this.#remote = join(folder, 'remote.git');
    mkdirSync(folder);
  }

  /** Prints the run's id, and the gateway's secrets. */
  jobScript(sleepSeconds: number = 0): string {
    const end = this.#note('ends', `$CPR_RUN ${NOW}`);
    return `${this.#noteStart()}; sleep ${sleepSeconds}; echo "result of $CPR_RUN"; grep KEY ~/.hermes/.env; ${end}`;
  }

  /** Answers with the message, and the gateway's secrets. */
  backendScript(): string {
    return `text=$(cat); ${this.#note('turns', '$text')}; sleep 0.3; echo "answer to $text"; grep KEY ~/.hermes/.env`;
  }

  /** Commits under the run's id, and tells the reviewer. */
  builderScript(hermesHome: string): string {
    return [
      this.#noteStart(),
      `grep KEY ${shellQuote(join(hermesHome, '.env'))}`,
      'echo "$CPR_RUN" >>fixes.txt && git add -A && git commit -qm "$CPR_RUN"',
      'a2a send reviewer "COMMIT: $(git rev-parse --short HEAD)" --from builder',
    ].join('; ');
  }

  /** A `hermes` that notes each start of the gateway. A restart skips the wrapper, and keeps its environment. */
  hermesProgram(host: HostName, real: string): string {
    const [file, hook] = [join(this.#folder, `hermes-${host}`), join(this.#folder, `note-${host}.cjs`)];
    const note = `require('fs').appendFileSync(__dirname + '/gateway-starts', '${host} ' + Date.now() + '\\n')`;
    writeFileSync(hook, `if (process.argv.at(-1) === 'run') ${note};\n`);
    const options = shellQuote(`--require ${JSON.stringify(hook)}`);
    writeFileSync(file, `#!/bin/sh\nNODE_OPTIONS=${options} exec ${shellQuote(real)} "$@"\n`, { mode: 0o755 });
    return file;
  }

  /** A repository for the team, whose remote is here. */
  async makeProject(checkout: string): Promise<void> {
    await succeed(['git', 'init', '--bare', '--initial-branch=main', this.#remote]);
    await succeed(['git', 'init', '--initial-branch=main', checkout]);
    const git = (...args: string[]): Promise<string> => succeed(['git', '-C', checkout, ...OWNER, ...args]);
    await git('commit', '--allow-empty', '--message=Begin');
    await git('remote', 'add', 'origin', this.#remote);
    await git('push', '--set-upstream', 'origin', 'main');
  }

  async testimony(): Promise<Pick<Truth, 'starts' | 'ends' | 'turns' | 'gatewayStarts' | 'commits'>> {
    return {
      starts: this.#read('starts').map(([job = '', run = '', slot = '', host, at]) => ({
        ...{ job, run, slot },
        host: host as HostName,
        atMs: Number(at),
      })),
      ends: this.#read('ends').map(([run = '', at]) => ({ run, atMs: Number(at) })),
      turns: this.#read('turns').map((words) => words.join(' ')),
      gatewayStarts: this.#read('gateway-starts').map(([host, at]) => ({ host: host as HostName, atMs: Number(at) })),
      commits: (await succeed(['git', '-C', this.#remote, 'log', '--all', '--format=%s'])).trim().split('\n'),
    };
  }

  #noteStart(): string {
    return this.#note('starts', `$CPR_JOB $CPR_RUN $CPR_SLOT $(hostname) ${NOW}`);
  }

  /** A command that is killed halfway writes no line, rather than half of one. */
  #note(name: string, words: string): string {
    return `{ line="${words}" && echo "$line" >>${shellQuote(join(this.#folder, name))}; }`;
  }

  #read(name: string): string[][] {
    const file = join(this.#folder, name);
    const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : [];
    return lines.map((line) => line.split(' '));
  }
}
