import { existsSync } from 'node:fs';
import type { Config, Variables } from '@agent-cpr/config';
import { loadBridgeSettings } from '@agent-cpr/peers';
import { messageOf } from '@agent-cpr/protocol';
import { askAboutBridge, needsBridge } from '../../bridge.ts';
import { DOCTOR, type BridgeFacts } from '../facts.ts';
import { observe } from './observe.ts';

export async function probeBridge(config: Config, env: Variables, timeoutMs: number): Promise<BridgeFacts> {
  const [isNeeded, fault, peer] = await Promise.all([
    needsBridge(config),
    loadBridgeSettings(config, env).then(() => undefined, messageOf),
    observe(timeoutMs, () => askAboutBridge(config, DOCTOR, timeoutMs)),
  ]);
  const marked = await loadBridgeSettings(config, env).then(
    (settings) => settings.private,
    () => [],
  );
  const missingPrivate = marked.flatMap((path, index) => (existsSync(path) ? [] : index + 1));
  return { isNeeded, fault, peer, missingPrivate };
}
