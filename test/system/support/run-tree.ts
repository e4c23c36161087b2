// A program that calls runTree with the options on its stdin, or sweepMarked, and prints what came of it.
import { json } from 'node:stream/consumers';
import { runTree, sweepMarked, type TreeOptions } from '@agent-cpr/proc';

async function main() {
  const options = (await json(process.stdin)) as TreeOptions & { on?: 'abort' | 'die' };
  if (!options.command) return sweepMarked(options.marker, options.runAs);
  const stop = new AbortController();
  const output = { stdout: '', stderr: '' };
  const onStdout = (text: string) => {
    output.stdout += text;
    if (!output.stdout.endsWith('ready\n')) return;
    if (options.on === 'abort') stop.abort();
    if (options.on === 'die') process.kill(process.pid, 'SIGKILL');
  };
  const result = await runTree({
    ...options,
    signal: stop.signal,
    onStdout,
    onStderr: (text) => (output.stderr += text),
  });
  return { ...result, ...output };
}

main().then((result) => console.log(JSON.stringify(result)));
