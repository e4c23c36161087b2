import { existsSync, readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { conclude, discoverProjects, lookAtCommits, probeClone, salvage } from '../../packages/teams/src/repo/index.ts';
import { write } from '../support/scratch.ts';
import { world } from './repo-world.ts';

const BRANCH = 'cpr/hardening';
const saying = (text: string | RegExp) => expect.stringMatching(text);

test('verified work is pushed, a dirty checkout is not written, and the clones are removed', async () => {
  const { session, person, filesOn } = world();
  person('add unpushed; echo edit >>README; echo new >untracked');
  const snapshot = () => person(`find . -printf '%p %T@ %s\\n' | sort`);
  const before = snapshot();
  const result = await session('test -z "$(git remote)"; add a; git rm -q README; git commit -qm Remove');
  expect(result).toMatchObject({
    commits: 2,
    commit_lines: [saying(/^\w+ Remove$/), saying(/^\w+ Add a$/)],
    deleted_files: ['README'],
    tests: { before: 'passed', after: 'passed' },
    work: { status: 'pushed', is_verified: true, where: `origin/${BRANCH}` },
    notes: [],
  });
  expect([filesOn(BRANCH), filesOn('main'), snapshot()]).toEqual(['a', 'README', before]);
  expect(readdirSync(dirname(result.workspace.path))).toEqual([]);
  expect((await session('true')).work).toBeUndefined();
});

test('commits are counted wherever the members put them, and claims are checked', async () => {
  const { open, context, sh } = world();
  const { workspace } = await open();
  const after = (script: string) => (sh(workspace.path, script), lookAtCommits(context, workspace));
  expect((await after(`git checkout -qb side; add a; git checkout -q ${BRANCH}`)).commits).toBe(1);
  expect((await after('git checkout -q --detach side; add b; git commit -q --amend -m Better')).commits).toBe(2);
  const untrue = ['deadbeef', workspace.base, '--all', 'HEAD'];
  const claims = [sh(workspace.path, 'git rev-parse --short HEAD'), ...untrue];
  expect((await lookAtCommits(context, workspace, claims)).missing).toEqual(untrue);
});

test('work that breaks the tests is kept until a session mends it, whatever is uncommitted', async () => {
  const { session, branches, filesOn } = world();
  const kept = { status: 'kept', is_verified: false, fault: saying('passed before') };
  expect((await session('add broken; rm broken')).work).toMatchObject(kept);
  expect(await session('add a')).toMatchObject({
    tests: { before: 'failed' },
    work: { ...kept, fault: saying('earlier session') },
  });
  expect(branches()).toBe('main');
  expect((await session('git rm -q broken; git commit -qm Mend')).work).toMatchObject({
    status: 'pushed',
    is_verified: true,
  });
  expect(filesOn(BRANCH)).toBe('README a');
});

test('upstream takes verified work, also after it has moved; unverified work goes to the branch', async () => {
  const { session, person, filesOn } = world({ push: 'upstream' });
  const overtaken = await session('add a', () => person('add theirs; git push -q'));
  expect(overtaken.work).toMatchObject({ status: 'kept', fault: saying('rejected') });
  expect((await session('true')).work).toEqual({ status: 'pushed', is_verified: true, where: 'origin/main' });
  person('git pull -q; add broken; git push -q');
  expect((await session('add b')).work).toEqual({ status: 'pushed', is_verified: false, where: `origin/${BRANCH}` });
  expect(filesOn('main')).toBe('README a broken theirs');
});

test("a person's commit on the branch is never pushed over", async () => {
  const { session, person, filesOn } = world();
  await session('add a');
  const raced = await session('add b', () =>
    person(`git fetch -q; git checkout -q ${BRANCH}; add theirs; git push -q`),
  );
  expect([raced.work?.status, filesOn(BRANCH)]).toEqual(['kept', 'README a theirs']);
  await session('add c');
  expect(filesOn(BRANCH)).toBe('README a b c theirs');
});

test.for([
  ['merged', `git merge -q --no-ff -m Merge origin/${BRANCH}`, 'README a b c later'],
  [
    'squashed and edited',
    `git merge -q --squash origin/${BRANCH}; git commit -qm Squash; git rm -q a`,
    'README b c later',
  ],
  [
    'squashed and deleted',
    `git merge -q --squash origin/${BRANCH}; git commit -qm S; git push -qd origin ${BRANCH}`,
    'README a b c later',
  ],
  ['deleted unmerged', `git push -qd origin ${BRANCH}`, 'README c later'],
])('a branch that was %s starts anew from the upstream', async ([how, script, files]) => {
  const { session, person, filesOn } = world({ overrides: {} });
  await session('add a; add b');
  person(`git fetch -q; ${script}; add later; git push -q`);
  const { workspace, ...result } = await session('add c');
  expect(result).toMatchObject({ commits: 1, work: { status: 'pushed', is_verified: false } });
  expect(filesOn(BRANCH)).toBe(files);
  expect(workspace.notes).toEqual(how === 'deleted unmerged' ? [saying('was deleted.*fetch')] : []);
});

test('a push that the remote takes but does not show is a fault', async () => {
  const { session, remote } = world();
  write(`${remote}/hooks/post-receive`, `#!/bin/sh\ngit update-ref -d refs/heads/${BRANCH}`, 0o755);
  expect((await session('add a')).work).toMatchObject({ status: 'kept', fault: saying('does not show') });
});

test.for([
  [
    'a file that is removed again',
    'add conf "one\nopen-sesame-77"; git rm -q conf; git commit -qm Tidy',
    'conf, line 2',
  ],
  ['a file marked as binary', 'add .gitattributes "* binary"; add conf open-sesame-77', 'conf, line 1'],
  ['a message', 'git commit -q --allow-empty -m "Use open-sesame-77"', 'the message'],
  [
    'a merge',
    'git checkout -qb x; add a; git checkout -q -; add b; git merge -q --no-commit x; add conf open-sesame-77',
    'conf, line 1',
  ],
])('a secret in %s is set aside, and the next session goes on without it', async ([, script, place]) => {
  const { session, context, person, filesOn, sh, remote } = world({ overrides: {} });
  context.secrets = ['open-sesame-77'];
  const result = await session(script);
  expect(result.work).toMatchObject({ status: 'kept', fault: saying(place) });
  expect(JSON.stringify(result)).not.toContain('sesame');
  expect(person(`${result.work?.where}; git log -p --text --cc FETCH_HEAD`)).toContain('sesame');
  await session('add clean');
  expect([filesOn(BRANCH), sh(remote, `git rev-list --count ${BRANCH}`)]).toEqual(['README clean', '2']);
});

test('rewritten history is set aside', async () => {
  const { session, branches } = world();
  expect((await session('git commit -q --amend -m Other')).work?.fault).toMatch('rewrote');
  expect(branches()).toBe('main');
});

test('salvage saves commits, edits, stashes and stray branches, and can be repeated', async () => {
  const { open, context, sh, person, session, filesOn } = world();
  const { workspace } = await open();
  sh(
    workspace.path,
    `git checkout -qb side; add stray; git checkout -q --detach ${BRANCH}; add lost; git checkout -q ${BRANCH}
    add a; echo stashed >a; git stash -q; echo unsaved >new; touch .git/index.lock`,
  );
  const result = await salvage({ ...context, signal: AbortSignal.abort() }, workspace);
  expect(result).toMatchObject({ commits: 1, work: { status: 'kept' }, notes: [saying('uncommitted edits; stashes')] });
  expect(await salvage(context, workspace)).toEqual(result);
  expect(existsSync(workspace.path)).toBe(false);
  const saved = person(`${result.notes[0].split('get them: ')[1]}; git log -p -m --branches`);
  for (const line of ['+stray', '+lost', '+stashed', '+unsaved']) expect(saved).toContain(line);
  expect(await session('true')).toMatchObject({ commits: 0, work: { status: 'pushed' } });
  expect(filesOn(BRANCH)).toBe('README a');
});

test.for([
  ['a repository of its own', 'add a; git init -q inner; echo x >inner/x'],
  [
    'a malformed commit',
    `git update-ref HEAD $(git cat-file commit HEAD | sed "1a parent $(git rev-parse HEAD)" | sed 's/^author .*/author x/' | git hash-object -t commit -w --literally --stdin)`,
  ],
])('a clone that holds %s stays, and the result says where', async ([, script]) => {
  const { workspace, notes, work } = await world().session(script);
  expect(existsSync(workspace.path)).toBe(true);
  expect([...notes, work?.where].join()).toContain(workspace.path);
});

test('a stop during the tests keeps the work', async () => {
  const { open, context, sh, branches } = world();
  const { workspace } = await open();
  sh(workspace.path, 'add a');
  const stop = new AbortController();
  const stopping = { ...context, signal: stop.signal, onOutput: () => stop.abort() };
  const { work } = await conclude(
    stopping,
    { ...workspace, commands: { setup: null, test: 'echo go; sleep 600' } },
    'failed',
  );
  expect([work?.status, work?.fault, branches()]).toEqual(['kept', undefined, 'main']);
});

test('a project with no remote works from its HEAD, and its work can be fetched', async () => {
  const { session, person } = world();
  person('git remote remove origin; head -c 9000000 /dev/urandom >large; git add large; add local');
  const { work } = await session('test -e local; add a');
  expect(work).toEqual({ status: 'kept', is_verified: true, where: saying('^git -C') });
  expect(person(`${work?.where}; git show ${BRANCH}:a`)).toBe('a');
});

test('a bad branch or a dead remote is explained, and doctor sees the remote too', async () => {
  await expect(world({ branch: 'a..b' }).open()).rejects.toThrow('does not allow');
  await expect(world({ branch: 'main' }).open()).rejects.toThrow('main branch');
  const { open, person, context, projects } = world();
  const [project] = await discoverProjects(context, projects);
  expect(await probeClone(context, [project])).toMatchObject([{ ok: true }, { ok: true }]);
  expect((await probeClone(context, [project], { branch: 'main' }))[1]).toMatchObject({
    ok: false,
    detail: saying('main branch'),
  });
  person('git remote set-url origin ../gone');
  await expect(open()).rejects.toMatchObject({ message: saying('Cannot fetch'), nextStep: saying('exclude') });
  expect(await probeClone({ ...context, stateFolder: '/dev/null' }, [project])).toMatchObject([
    { ok: false },
    { ok: false },
  ]);
});

test('discovery lists each repository that has a commit once', async () => {
  const { context, projects, sh, root } = world();
  sh(
    projects,
    `git init -q empty; mkdir plain; ln -s it* alias; ln -s nowhere dangling; git -C alias worktree add -q ../a-worktree
    for name in -dash Zoo 'é*\nx' old-1 ../elsewhere; do git clone -q ../remote.git "./$name"; done; ln -s ../elsewhere linked`,
  );
  const found = await discoverProjects(context, projects, ['old-*']);
  expect(found.map(({ name }) => name)).toEqual(['-dash', 'Zoo', "it's an app", 'linked', 'é*\nx']);
  await expect(discoverProjects(context, `${root}/none`)).rejects.toThrow('There is no folder');
});

test('kept work in which a secret is only recognised later is not pushed, and blocks nothing', async () => {
  const { open, sh, session, context, filesOn } = world({ overrides: {} });
  const { workspace } = await open();
  sh(workspace.path, 'add conf open-sesame-77');
  await salvage(context, workspace);
  context.secrets = ['open-sesame-77'];
  expect((await session('add a')).work).toMatchObject({ status: 'kept', fault: saying('conf, line 1') });
  await session('add b');
  expect(filesOn(BRANCH)).toBe('README b');
});

test("the remote is reached with the checkout's own settings, which the clone does not get", async () => {
  const { session, person, root, remote, filesOn } = world();
  write(`${root}/ssh`, '#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"', 0o755);
  person(
    `git config core.sshCommand ${root}/ssh; git config ssh.variant simple; git remote set-url origin localhost:${remote}`,
  );
  await session('test -z "$(git config core.sshCommand)"; add a');
  expect(filesOn(BRANCH)).toBe('README a');
});
