import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readlinkSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { allPids, type Environment } from '@agent-cpr/proc';
import type { HostName } from '../schedule.ts';
import { ADDRESSES, OUTSIDE_ADDRESS } from '../settings.ts';
import { succeed, SYSTEM_PATH, type CommandLine } from './shell.ts';

const SWITCH = 'switch';
const DISK_BYTES = 4 * 2 ** 30;

export async function buildSwitch(): Promise<void> {
  await succeed(['ip', 'link', 'set', 'lo', 'up']);
  await succeed(['ip', 'link', 'add', SWITCH, 'up', 'type', 'bridge']);
  await succeed(['ip', 'address', 'add', `${OUTSIDE_ADDRESS}/24`, 'dev', SWITCH]);
}

/** A network namespace on the switch, with a host name and a disk of its own. */
export class Host {
  readonly name: HostName;
  /** The root of its disk. */
  readonly home: string;
  readonly env: Environment;
  /** The process that keeps the namespaces alive. */
  readonly #holder: number;

  private constructor(name: HostName, home: string, holder: number) {
    this.name = name;
    this.home = home;
    this.env = { PATH: SYSTEM_PATH, HOME: home, CPR_HOME: join(home, 'cpr') };
    this.#holder = holder;
  }

  static async build(name: HostName, folder: string): Promise<Host> {
    const home = join(folder, name);
    mkdirSync(home);
    await succeed(['mount', '-t', 'tmpfs', '-o', `size=${DISK_BYTES},mode=700`, name, home]);
    const holder = spawn('unshare', ['--net', '--uts', 'sh', '-c', `hostname ${name} && echo && exec sleep infinity`]);
    await once(holder.stdout, 'data');
    const host = new Host(name, home, holder.pid ?? 0);
    const cable = ['type', 'veth', 'peer', 'name', 'eth0', 'netns', String(holder.pid)];
    await succeed(['ip', 'link', 'add', name, 'up', 'master', SWITCH, ...cable]);
    await host.run(['ip', 'address', 'add', `${ADDRESSES[name]}/24`, 'dev', 'eth0']);
    for (const device of ['lo', 'eth0']) await host.run(['ip', 'link', 'set', device, 'up']);
    return host;
  }

  run(command: CommandLine, env: Environment = {}): Promise<string> {
    return succeed(this.#inside(command), { ...this.env, ...env }, this.home);
  }

  /** Starts a program whose output is added to `logFile`. nsenter becomes that program, so the pid is its own. */
  start(command: CommandLine, logFile: string, env: Environment = {}): ChildProcess {
    const [program, ...args] = this.#inside(command);
    const log = openSync(logFile, 'a');
    try {
      return spawn(program, args, { cwd: this.home, env: { ...this.env, ...env }, stdio: ['ignore', log, log] });
    } finally {
      closeSync(log);
    }
  }

  /** Every process on this host, whoever started it. */
  processes(): number[] {
    const own = networkOf(this.#holder);
    return allPids().filter((pid) => pid !== this.#holder && networkOf(pid) === own);
  }

  /** Shrinks the disk to what is in use. That fails if a file grows meanwhile, and is then tried again. */
  async fillDisk(triesLeft: number = 20): Promise<void> {
    const { blocks, bfree, bsize } = statfsSync(this.home);
    await this.#resize((blocks - bfree) * bsize).catch((error: unknown) => {
      if (triesLeft === 0) throw error;
      return this.fillDisk(triesLeft - 1);
    });
  }

  freeDisk(): Promise<void> {
    return this.#resize(DISK_BYTES);
  }

  async #resize(bytes: number): Promise<void> {
    await succeed(['mount', '--options-source', 'disable', '-o', `remount,size=${bytes}`, this.name, this.home]);
  }

  #inside(command: CommandLine): CommandLine {
    return ['nsenter', '--target', String(this.#holder), '--net', '--uts', ...command];
  }
}

function networkOf(pid: number): string | undefined {
  try {
    return readlinkSync(`/proc/${pid}/ns/net`);
  } catch {
    return undefined;
  }
}
