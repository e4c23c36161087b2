import { BUILT_IN_ROLES, TEAM_LIMITS, type Job, type Team } from '@agent-cpr/calls';
import type { JobFault } from '../faults.ts';
import { modelFaults } from './models.ts';

export const isBuiltInRole = (role: string): boolean => BUILT_IN_ROLES.some((known) => known === role);

/** Names that mean everyone or the supervisor on a bus, or that a command line would take for a flag. */
const TAKEN_NAME = /^(all|broadcast|supervisor|-.*)$/i;

const FOREIGN_KEYS: [keys: (keyof Job)[], fix: string][] = [
  [['script', 'script_style', 'prompt'], 'Remove it. What a member is to do goes in its task.'],
  [['agent', 'model', 'provider'], 'Move it to each of team.members.'],
  [['skills', 'toolsets', 'context_from'], 'Remove it. What members must know goes in a task or a kit.'],
  [['workdir'], 'Remove it. Each session works in a clone of its own.'],
  [['retries'], 'Remove it. The next tick tries again.'],
];

/** What `git check-ref-format --branch` refuses. */
const BAD_BRANCH = /[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/\/|^[-/]|(^|\/)\.|\.lock(\/|$)|[/.]$|^(@|HEAD)$/u;

export function teamFaults(job: Job, team: Team, has: (key: keyof Job) => boolean): JobFault[] {
  const faults = FOREIGN_KEYS.flatMap(([keys, fix]) =>
    keys.filter(has).map((key): JobFault => ({ key, message: `A team has no ${key}. ${fix}` })),
  );
  if ((job.overlap ?? 'skip') !== 'skip')
    faults.push({ key: 'overlap', message: 'A tick leaves a running session alone. Remove overlap.' });
  const add = (within: string[], message: string): void => void faults.push({ key: 'team', within, message });

  const members = Object.entries(team.members);
  if (members.length < 1 || members.length > TEAM_LIMITS.members)
    add(['members'], `A team has 1 to ${TEAM_LIMITS.members} members, and this has ${members.length}.`);
  for (const [name, { role = name, task }] of members) {
    if (TAKEN_NAME.test(name))
      add(['members', name], `No member can be named ${name} on the bus. Choose another name.`);
    if (!isBuiltInRole(role) && !task?.trim())
      add(
        ['members', name],
        `The role ${role} has no task of its own. Give ${name} a task, or the role builder or reviewer.`,
      );
  }
  for (const name of team.credentials?.filter((variable) => /^(CPR|NATS)_/i.test(variable)) ?? [])
    add(['credentials'], `${name} is the mesh's own, and members do not get it. Take it out of credentials.`);
  for (const [within, branch] of branchesOf(team))
    if (branch !== undefined && BAD_BRANCH.test(branch))
      add(within, `Git takes no branch named ${JSON.stringify(branch)}. Choose a name such as cpr/hardening.`);

  for (const message of modelFaults(team.models, team.members)) add(['members'], message);
  const { fallback } = team;
  if (fallback)
    for (const message of modelFaults(team.models, Object.fromEntries(members.map(([name]) => [name, fallback]))))
      add(['fallback'], `On the fallback, ${message}`);
  return faults;
}

function branchesOf({ branch, overrides = {} }: Team): [within: string[], branch: string | undefined][] {
  return [
    [['branch'], branch],
    ...Object.entries(overrides).map(([project, override]): [string[], string | undefined] => [
      ['overrides', project, 'branch'],
      override.branch,
    ]),
  ];
}
