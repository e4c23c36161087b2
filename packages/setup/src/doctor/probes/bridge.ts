import { existsSync } from 'node:fs';
import type { Config, Variables } from '@agent-cpr/config';
import { loadBridgeSettings } from '@agent-cpr/peers';
import { messageOf } from '@agent-cpr/protocol';
import { askAboutBridge, needsBridge } from '../../bridge.ts';
import { DOCTOR, type BridgeFacts } from '../facts.ts';
import { observe } from './observe.ts';

export async function probeBridge(config: Config, env: Variables, timeoutMs: number): Promise<BridgeFacts> {
  const [isNeeded, { fault, marked }, peer] = await Promise.all([
    needsBridge(config),
    loadBridgeSettings(config, env).then(
      (settings) => ({ fault: undefined, marked: settings.private }),
      (error: unknown) => ({ fault: messageOf(error), marked: [] }),
    ),
    observe(timeoutMs, () => askAboutBridge(config, DOCTOR, timeoutMs)),
  ]);
  const missingPrivate = marked.flatMap((path, index) => (existsSync(path) ? [] : index + 1));
  return { isNeeded, fault, peer, missingPrivate };
}
