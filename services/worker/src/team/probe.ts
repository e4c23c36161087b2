import { randomUUID } from 'node:crypto';
import { checkAgent, checkLogin, type PromptRequest } from '@agent-cpr/agents';
import type { Job, Team, TeamProbeReply } from '@agent-cpr/calls';
import { runTree } from '@agent-cpr/proc';
import { isName, MeshError, messageOf, nextStepOf } from '@agent-cpr/protocol';
import { discoverProjects, probeClone, type Project } from '@agent-cpr/teams';
import { hermesFor } from '../homes.ts';
import { placeOf, type Place } from '../run/place.ts';
import type { Worker } from '../worker.ts';
import { credentialsOf, redactorWith } from './credentials.ts';
import { templatesOf } from './kits.ts';
import type { Driver } from './member.ts';
import { noProjectsIn, pathOnWorker, strayOverrides } from './projects.ts';
import { repoContext } from './repo-context.ts';
import { provideTools, removeTools } from './tools.ts';

type Check = TeamProbeReply['checks'][number];

const STEP_TIMEOUT_MS = 30_000;

/** Tries what a session needs, as the job's user and with its variables. No model is called. */
export async function probeTeam(worker: Worker, job: string): Promise<TeamProbeReply> {
  const spec = isName(job) ? (await worker.mesh.ask('team-spec', { job }))?.spec : undefined;
  if (spec?.team)
    return { checks: await probeSpec(worker, job, spec, spec.team).catch((error: unknown) => [failed('user', error)]) };
  const detail = `The orchestrator gave this worker no team job named ${job}.`;
  return { checks: [{ name: 'job', ok: false, detail, fix: "Check the job's name and host with `cpr cron list`." }] };
}

async function probeSpec(worker: Worker, job: string, spec: Job, team: Team): Promise<Check[]> {
  const { config, redactor } = worker.service;
  const order = { job, spec, run: 'probe', number: 0, slot: new Date().toISOString(), attempt: 1, context: [] };
  const place = await placeOf(worker.service, order);
  const { credentials, fault } = await credentialsOf(config, team);
  const repo = repoContext(config, place, team, credentials, randomUUID());
  const drivers = [...Object.values(team.members), team.fallback ?? []].flat();
  const distinct = new Map(drivers.map((driver) => [labelOf(driver), driver]));
  let projects: Project[] = [];
  const found = check('projects', async () => {
    const folder = pathOnWorker(team.projects);
    projects = await discoverProjects(repo, folder, team.exclude);
    if (projects.length === 0) throw noProjectsIn(folder);
    const strays = strayOverrides(team, projects).join(' ');
    if (strays) throw new MeshError('config', strays, { nextStep: 'Correct or remove that override.' });
    return `${projects.length} in ${folder}.`;
  });
  const asMember = { ...place, env: { ...place.env, ...credentials } };
  const checks = await Promise.all([
    found,
    check('git', () => runAsUser(place, 'git --version', "Install git, or add its folder to the worker's PATH.")),
    found.then(() => probeClone(repo, projects, team)),
    check('kits', async () => `${(await templatesOf(team)).size} can be filled in.`),
    Promise.resolve(fault ? failed('credentials', fault) : []),
    check('bus', () => tryBus(worker, job, place)),
    ...[...distinct].map(([label, driver]) => tryDriver(worker, asMember, label, driver)),
  ]);
  const { text } = redactorWith(redactor, credentials);
  return checks.flat().map((one) => ({ ...one, detail: text(one.detail), fix: one.fix && text(one.fix) }));
}

/** The first word of a command, where it is plainly a program's name or absolute path. */
const programOf = (command: string): string | undefined =>
  /^\s*((?:\/(?:[\w./+-]*\/)?[.+-]*)?\w[\w.+-]*)(?:\s|$)/.exec(command)?.[1];

function labelOf({ agent, model = '' }: Driver): string {
  return (typeof agent === 'string' ? `${agent} ${model}` : (programOf(agent.command) ?? 'command')).trim();
}

async function tryCommand(place: Place, command: string): Promise<string> {
  const program = programOf(command);
  if (!program) return 'Not checked: the command does not begin with the name or absolute path of a program.';
  const script = `command -v ${program} >/dev/null || { echo "Cannot find ${program}."; exit 1; }`;
  await runAsUser(place, script, "Install it for the job's user, or give its full path.");
  return 'Its program was found.';
}

function failed(name: string, error: unknown): Check {
  return { name, ok: false, detail: messageOf(error), fix: nextStepOf(error) };
}

function check(name: string, attempt: () => Promise<string>): Promise<Check> {
  return attempt().then(
    (detail) => ({ name, ok: true, detail }),
    (error: unknown) => failed(name, error),
  );
}

async function runAsUser({ env, runAs }: Place, script: string, nextStep: string): Promise<string> {
  let said = '';
  const keep = (text: string): void => void (said = (said + text).slice(-1000));
  const { exitCode, error } = await runTree({
    command: ['/bin/sh', '-c', script],
    env,
    runAs,
    cwd: '/',
    marker: randomUUID(),
    timeoutMs: STEP_TIMEOUT_MS,
    onStdout: keep,
    onStderr: keep,
  });
  if (exitCode === 0) return said.trim();
  throw new MeshError('failed', error ?? (said.trim() || 'It gave no answer.'), { nextStep });
}

async function tryBus({ buses, service }: Worker, job: string, place: Place): Promise<string> {
  const word = randomUUID();
  const bus = await buses.forSession(`${job}-cpr-probe`);
  try {
    const { pathEntry } = await provideTools(service.config, word, place.runAs);
    bus.register({ id: 'probe' });
    const startId = bus.post('all', 'A trial of this bus begins.');
    const env = { ...place.env, ...(await bus.openDoor()), PATH: `${pathEntry}:${place.env.PATH ?? ''}` };
    await runAsUser({ ...place, env }, `a2a send all ${word} --from probe`, "Read the worker's log.");
    if (bus.messagesAfter(startId).some(({ body }) => body === word)) return 'A message sent with a2a reached the bus.';
    throw new MeshError('failed', 'a2a reported no error, but its message is not on the bus.');
  } finally {
    await bus.close();
    await removeTools(service.config, word);
  }
}

async function tryDriver(worker: Worker, place: Place, label: string, driver: Driver): Promise<Check[]> {
  const { agent } = driver;
  if (typeof agent !== 'string') return [await check(`PATH ${label}`, () => tryCommand(place, agent.command))];
  const request: PromptRequest = {
    ...place,
    ...driver,
    hermes: hermesFor(worker.service.config, place),
    prompt: '',
    marker: randomUUID(),
    timeoutMs: STEP_TIMEOUT_MS,
    onOutput: () => undefined,
  };
  const problem = await checkAgent(request);
  const onPath = { name: `PATH ${label}`, ok: problem === undefined, detail: problem ?? 'Its program was found.' };
  if (!onPath.ok) return [onPath];
  const login = await check(`login ${label}`, async () => {
    const { ok, fix } = await checkLogin(request);
    if (ok === false) throw new MeshError('failed', `${label} shows no login.`, { nextStep: fix });
    return ok ? 'It has a login. Only a model call can show that it is accepted.' : 'Not checked: it cannot show one.';
  });
  return [onPath, login];
}
