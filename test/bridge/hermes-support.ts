import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Task } from '@agent-cpr/calls';
import { loadConfig } from '@agent-cpr/config';
import { loadBridgeSettings } from '@agent-cpr/peers';
import type { Logger } from '@agent-cpr/runtime';
import { expect } from 'vitest';
import type { Outcome, Turn } from '../../services/bridge/src/backend.ts';
import { hermesBackend } from '../../services/bridge/src/backends/hermes.ts';
import type { HermesHome } from '../support/hermes.ts';
import { eventually, write } from '../support/scratch.ts';

export async function backendFor({ user, home, bin }: HermesHome, hermes: object = {}) {
  write(user.configFile, JSON.stringify({ name: 'clomp', gateway: { home, bin }, bridge: { hermes } }));
  const config = await loadConfig({}, user.env);
  const settings = await loadBridgeSettings(config, user.env);
  const backend = hermesBackend({ config, settings, log: {} as Logger });
  const ask = (text: string, signal?: AbortSignal) => backend.run(turnOf(text, signal));
  const askAndShow = async (text: string) => {
    const turn = turnOf(text);
    const outcome: Outcome = await backend.run(turn);
    await backend.show!({ turn, outcome, result: { ...outcome, task: turn.task.task, token: turn.token } });
    return outcome;
  };
  return { backend, ask, askAndShow };
}

function turnOf(text: string, signal = new AbortController().signal): Turn {
  const task = { task: randomUUID(), from: 'rune' } as Task;
  const prompt = `[Peer message | from:rune | task:${task.task}]\n${text}`;
  return { task, token: 't', text, prompt, warning: '', flags: [], signal };
}

export const sessionsHolding = (hermes: HermesHome, text: string) =>
  hermes.openDb().prepare('SELECT DISTINCT session_id FROM messages WHERE instr(content, ?)').pluck().all(text);

export const stored = (hermes: HermesHome, text: string) =>
  eventually(() => expect(sessionsHolding(hermes, text)).not.toEqual([]), 120_000);

export const releaseTurns = ({ home }: HermesHome) => write(join(home, 'release-turns'), '');
