// A program that runs one session on the first project, with a script for members, and prints what came of it.
import { json } from 'node:stream/consumers';
import { runTree } from '@agent-cpr/proc';
import * as repo from '../../../packages/teams/src/repo/index.ts';

async function main() {
  const { projects, members, ...given } = (await json(process.stdin)) as repo.RepoContext & {
    projects: string;
    members: string;
  };
  const context = { ...given, marker: 'repo' };
  const [project] = await repo.discoverProjects(context, projects);
  const checks = await repo.probeClone(context, [project]);
  const workspace = await repo.openWorkspace(context, {
    project,
    id: 'run-1',
    team: { overrides: { app: { test: 'sh test.sh' } } },
  });
  const { outcome } = await repo.runTests(context, workspace);
  const print = (text: string) => process.stderr.write(text);
  const command = ['sh', '-ec', members];
  const { exitCode } = await runTree({
    ...context,
    command,
    cwd: workspace.path,
    timeoutMs: 120_000,
    onStdout: print,
    onStderr: print,
  });
  return { checks, exitCode, ...(await repo.conclude(context, workspace, outcome)) };
}

main().then((result) => console.log(JSON.stringify(result)));
