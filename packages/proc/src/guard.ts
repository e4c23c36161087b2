import { spawn } from 'node:child_process';
import { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import type { Environment } from './environment.ts';
import { ownProgram } from './installation.ts';

const SCRIPT = 'while read -r line; do last=$line; done; [ -z "$last" ] || CPR_SWEEP=$last exec "$@"';

/**
 * One shell that waits on a pipe from this process. However this process dies, the kernel closes the pipe, and the
 * shell becomes the program `sweep`, which ends what was last watched. So nothing runs on, or spends, unwatched.
 */
export class Guard {
  readonly #env: Environment;
  readonly #onError: (error: Error) => void;
  #post: { pipe: Writable; watched?: string } | undefined;

  constructor(onError: (error: Error) => void, env: Environment = {}) {
    this.#onError = onError;
    this.#env = env;
  }

  /** `sweep` gets `marker` as CPR_SWEEP. With none, there is nothing to end. It does not throw. */
  watch(marker: string | undefined): void {
    if (marker === this.#post?.watched) return;
    try {
      const post = (this.#post ??= { pipe: this.#start() });
      post.watched = marker;
      post.pipe.write(`${marker ?? ''}\n`);
    } catch (error) {
      this.#onError(error as Error);
    }
  }

  #start(): Writable {
    const shell = spawn('/bin/sh', ['-c', SCRIPT, 'cpr-guard', ...ownProgram('sweep')], {
      env: { PATH: process.env.PATH, ...this.#env },
      cwd: '/',
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
    });
    // The next call posts another.
    shell.on('error', this.#onError).on('close', () => (this.#post = undefined));
    shell.unref();
    if (shell.stdin instanceof Socket) shell.stdin.unref();
    return shell.stdin.on('error', this.#onError);
  }
}
