import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { realHermes } from '../practice/real-hermes.ts';
import { hermesHome, SAMPLE_CHATS } from '../support/hermes.ts';
import { eventually } from '../support/scratch.ts';
import { backendFor, releaseTurns, sessionsHolding, stored } from './hermes-support.ts';

const { HERMES_BIN } = process.env;
const WAIT_MS = 120_000;
const subjects = [{ name: 'the practice gateway', owner: SAMPLE_CHATS.chat as string, make: () => hermesHome() }];
if (HERMES_BIN) subjects.push({ name: 'the real Hermes', owner: '1', make: () => realHermes(HERMES_BIN) });

/** Both agents answer with the number of earlier messages. */
const answerAfter = (count: number) => ({
  state: 'completed',
  answer: expect.stringMatching(`^(history${count}|This is a practice agent.*: ${count}\\.)$`),
});

describe.each(subjects)('on $name', { timeout: 400_000 }, ({ make, owner }) => {
  test("a peer's turn shares the owner's session, waits for the owner, and returns only its own answer", async () => {
    const hermes = await make();
    await hermes.start();
    const { backend, ask } = await backendFor(hermes, { show: false });
    const { session_id, history } = await hermes.chat(owner, 'The word is plum.');
    await hermes.chat('2', 'Someone else, and more recently.');
    expect(await backend.problem()).toBeUndefined();
    expect(await ask('Which word?')).toEqual(answerAfter(history + 2));
    expect(sessionsHolding(hermes, 'Which word?')).toEqual([session_id]);

    const slow = hermes.chat(owner, 'PRACTICE_HOLD for the owner');
    await stored(hermes, 'for the owner');
    expect(await ask('Too early')).toEqual({ state: 'not_started' });
    expect(await backend.problem()).toMatch('answering in a chat');
    releaseTurns(hermes);
    expect(await slow).toEqual({ session_id, history: history + 4 });
    expect(await backend.problem()).toBeUndefined();
    expect(sessionsHolding(hermes, 'Too early')).toEqual([]);

    rmSync(join(hermes.home, 'release-turns'));
    const overtaken = ask('PRACTICE_TOOL PRACTICE_HOLD PRACTICE_FAIL');
    await stored(hermes, 'PRACTICE_FAIL');
    await hermes.chat(owner, 'In the middle of it.');
    releaseTurns(hermes);
    expect(await overtaken).toEqual({ state: 'failed', reason: expect.stringMatching('without an answer') });
    expect(await ask('PRACTICE_TOOL')).toEqual({
      state: 'completed',
      answer: expect.stringMatching(/^(history\d+|This is a.*)$/),
    });
    expect((await ask('PRACTICE_FAIL')).state).toBe('failed');
    expect((await ask('After a failure')).state).toBe('completed');
  });

  test('an abort interrupts the turn, a lost gateway leaves its outcome unknown, and a dead one starts none', async () => {
    const hermes = await make();
    const gateway = await hermes.start();
    const { backend, ask } = await backendFor(hermes, { show: false });
    await hermes.chat(owner);
    const stop = new AbortController();
    const aborted = ask('PRACTICE_HOLD one', stop.signal);
    await stored(hermes, 'PRACTICE_HOLD one');
    stop.abort();
    expect((await aborted).state).toBe('failed');
    await eventually(() => expect(hermes.read('logs/agent.log')).toMatch('interrupted agent task'), WAIT_MS);

    const lost = ask('PRACTICE_HOLD two');
    await stored(hermes, 'PRACTICE_HOLD two');
    gateway.child.kill('SIGKILL');
    expect(await lost).toEqual({ state: 'failed', reason: expect.stringMatching('outcome unknown') });
    await gateway.ended;
    expect(await ask('Anyone?')).toEqual({ state: 'not_started' });
    expect(await backend.problem()).toMatch(/does not answer.*Start the gateway/);
  });
});
