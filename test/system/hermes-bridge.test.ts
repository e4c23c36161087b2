import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { releaseTurns, sessionsHolding, stored } from '../bridge/hermes-support.ts';
import { realHermes } from '../practice/real-hermes.ts';
import { jobMesh } from '../support/jobs.ts';
import { eventually, freePort } from '../support/scratch.ts';

const { HERMES_BIN } = process.env;
const WAIT_MS = 90_000;

test.runIf(HERMES_BIN)(
  'a real Hermes answers a peer as the agent that its owner talks to',
  { timeout: 400_000 },
  async () => {
    const hermes = await realHermes(HERMES_BIN!);
    const { user, home, bin } = hermes;
    const { sent, requests, type } = hermes.outside;
    const said = (text: RegExp) =>
      eventually(() => expect(sent).toContainEqual({ chat: '1', text: expect.stringMatching(text) }), WAIT_MS);
    const ask = async (text: string) => (await user.cpr('ask', 'clomp', text)).stdout.trim();
    const route = {
      secret: 'FAKESECRET-route',
      deliver_only: true,
      prompt: '{text}',
      deliver: 'telegram',
      deliver_extra: { chat_id: '1' },
    };
    hermes.setConfig('platforms.webhook', {
      enabled: true,
      extra: { host: '127.0.0.1', port: await freePort(), routes: { 'agent-cpr': route } },
    });
    hermes.setConfig('approvals', { destructive_slash_confirm: false });
    await jobMesh({
      user,
      worker: false,
      config: { name: 'clomp', gateway: { home, bin }, bridge: { backend: 'hermes' } },
    });
    const enable = /`hermes (.*)`/.exec((await user.cpr('hermes-plugin')).stdout)![1].split(' ');
    expect((await user.start([bin, ...enable]).ended).status).toBe(0);
    await hermes.start();
    const { session_id } = await hermes.chat('1', 'The word is plum.');
    const bridge = user.start(ownProgram('bridge'));
    await eventually(async () => expect((await user.cpr('peers')).stdout, bridge.output.stderr).toMatch(/clomp.*up/));

    expect(await ask('Which word?')).toBe('history2');
    expect(JSON.stringify(requests[1])).toMatch(/The word is plum.*Peer message.*Which word/);
    await said(/^Peer \S+ wrote[^]*Which word\?[^]*history2/);

    const slow = hermes.chat('1', 'PRACTICE_HOLD Who asked?');
    await stored(hermes, 'Who asked?');
    const waiting = ask('Behind the owner');
    await eventually(async () => expect((await user.cpr('peers', '--json')).stdout).toMatch('answering in a chat'));
    expect(sessionsHolding(hermes, 'Behind the owner')).toEqual([]);
    releaseTurns(hermes);
    expect((await slow).history).toBe(4);
    expect(JSON.stringify(requests[2])).toMatch(/Peer message.*Which word.*history2.*Who asked/);
    expect(await waiting).toBe('history6');

    type(1, '/a2a');
    await said(/clomp: up, 0 pending tasks/);
    type(1, '/new');
    await eventually(() => expect(hermes.read('sessions/sessions.json')).not.toMatch(session_id), WAIT_MS);
    expect(await ask('And now?')).toBe('history0');
    expect((await hermes.chat('1')).history).toBe(2);
  },
);
