import type { Config } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';
import { createOutboundGuard, defuse, redactorSource, screen, type OutboundGuard } from '../guards/index.ts';
import { loadBridgeSettings } from '../settings/load.ts';
import { CallStore } from './call-store.ts';
import { readDirectory, targetOf, type Directory, type Target } from './directory.ts';
import type { AskMesh } from './mesh-link.ts';
import { RpcError } from './rpc.ts';

export interface Screened {
  text: string;
  flags: string[];
}

/** What one call works with, read afresh so that a new peer or token needs no restart. */
export interface Desk {
  config: Config;
  sender: string;
  /** What peers are told that we are called. */
  ownName: string;
  askMesh: AskMesh;
  store: CallStore;
  directory: Directory;
  target(peer: string): Target;
  guard: OutboundGuard;
  /** A peer's text as it may be stored and shown. It may echo a token of ours. */
  admit: (text: string) => Screened;
}

export async function openDesk(config: Config, sender: string, askMesh: AskMesh): Promise<Desk> {
  const settings = await loadBridgeSettings(config);
  const directory = await readDirectory(settings);
  const secrets = [...settings.secrets, ...directory.entries.flatMap(({ token }) => token ?? [])];
  const { gateway } = config;
  const redactor = await redactorSource({ gateway, secrets })();
  return {
    config,
    sender,
    askMesh,
    directory,
    ownName: settings.card_name,
    store: new CallStore(config),
    target: (peer) => targetOf(directory, settings, peer),
    guard: createOutboundGuard({ gateway, secrets, bridge: settings }),
    admit: (text) => ({ text: redactor.text(defuse(text)), flags: screen(text) }),
  };
}

/** Adds what the peer said of a refusal, unless screening finds fault with it. */
export function explained(desk: Desk, error: unknown): unknown {
  if (!(error instanceof RpcError)) return error;
  const { text, flags } = desk.admit(error.said);
  const quoted = text && flags.length === 0 ? ` It said: ${JSON.stringify(text)}` : '';
  return new MeshError(error.code, `${error.message}${quoted}`);
}
