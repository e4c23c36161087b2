import type { Target } from '@agent-cpr/config';
import type { Notice } from '../notice.ts';
import type { MeshLogin, Plan, Sender } from '../sender.ts';
import { command } from './command.ts';
import { discord } from './discord.ts';
import { file } from './file.ts';
import { ntfy } from './ntfy.ts';
import { peer } from './peer.ts';
import { slack } from './slack.ts';
import { telegram } from './telegram.ts';
import { webhook } from './webhook.ts';

type Targets = { [Each in Target as Each['kind']]: Each };

/** A sender for each row of TARGET_KINDS in packages/config. */
const SENDERS: { [Kind in keyof Targets]: Sender<Targets[Kind]> } = {
  webhook,
  ntfy,
  telegram,
  discord,
  slack,
  file,
  command,
  peer,
};

export function planFor<Kind extends keyof Targets>(
  kind: Kind,
  target: Targets[Kind],
  notice: Notice,
  login?: MeshLogin,
): Plan {
  return SENDERS[kind](target, notice, login);
}
