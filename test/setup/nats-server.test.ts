import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi, type TestContext } from 'vitest';
import { cachedNatsServer, installAdvice } from '../../packages/setup/src/nats-server.ts';
import { needProgram } from '../support/programs.ts';
import { scratch, write } from '../support/scratch.ts';

afterEach(() => void vi.unstubAllEnvs());

/** Points the real apt at a repository in a folder, with no package lists yet. */
function repository(context: TestContext, packageName: string) {
  needProgram(context, 'apt-get');
  const folder = scratch();
  const control = `Package: ${packageName}\nVersion: 1\nArchitecture: all\nMaintainer: x <x@example.org>\nDescription: x\n`;
  write(join(folder, 'package/DEBIAN/control'), control);
  chmodSync(join(folder, 'package/DEBIAN'), 0o755);
  write(join(folder, 'package/usr/sbin/nats-server'), '#!/bin/sh\necho from the package\n', 0o755);
  execFileSync(needProgram(context, 'dpkg-deb'), ['--build', 'package', 'x.deb'], { cwd: folder });
  const archive = readFileSync(join(folder, 'x.deb'));
  const sha256 = createHash('sha256').update(archive).digest('hex');
  write(join(folder, 'Packages'), `${control}Filename: ./x.deb\nSize: ${archive.length}\nSHA256: ${sha256}\n`);
  write(join(folder, 'etc/sources.list'), `deb [trusted=yes] copy:${folder} ./\n`);
  mkdirSync(join(folder, 'lists'));
  const settings = `Dir::Etc "${folder}/etc"; Dir::State::Lists "${folder}/lists"; Dir::State::Status "/dev/null"; APT::Sandbox::User "root";\n`;
  vi.stubEnv('APT_CONFIG', write(join(folder, 'apt.conf'), settings));
  return folder;
}

test("the package is unpacked once, though apt's lists are empty, and those stay empty", async (context) => {
  const folder = repository(context, 'nats-server');
  const cache = scratch();
  const said: string[] = [];
  const server = await cachedNatsServer(cache, { say: (line) => said.push(line) });
  expect(execFileSync(server, { encoding: 'utf8' })).toBe('from the package\n');
  expect(readdirSync(join(folder, 'lists'))).toEqual([]);
  expect(readdirSync(cache)).toEqual(['bin']);

  rmSync(join(folder, 'x.deb'));
  expect(await cachedNatsServer(cache, { say: (line) => said.push(line) })).toBe(server);
  expect(said).toHaveLength(1);
});

test('without such a package, the error says how to install one', async (context) => {
  repository(context, 'something-else');
  await expect(cachedNatsServer(scratch(), { say() {} })).rejects.toMatchObject({
    message: expect.stringContaining('could not be fetched'),
    nextStep: expect.stringContaining('nats-server/releases'),
  });
});

test.for([
  ['ID=linuxmint\nID_LIKE="ubuntu debian"\n', 'apt-get install nats-server'],
  ['NAME="Debian-like"\nID=fedora\n', 'dnf install nats-server'],
  ['ID=manjaro\nID_LIKE=arch\n', 'pacman -S nats-server'],
  ['', 'Put a build from'],
])('the advice for %j is %j', ([osRelease, advice]) => {
  expect(installAdvice(osRelease)).toContain(advice);
});
