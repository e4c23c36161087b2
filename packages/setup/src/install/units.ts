import { SERVER_UNIT, type Config } from '@agent-cpr/config';
import type { UnitStatus } from '@agent-cpr/proc';
import type { DaemonUnit } from './daemon-unit.ts';
import { DAEMON_UNIT, ownUnitsIn, TARGET_UNIT, type UnitPlace } from './manager.ts';
import { planServerUnit, runsServer, serverUnitText } from './server-unit.ts';
import { SERVICE_UNITS } from './service-units.ts';
import { unitText } from './template.ts';

export interface PlanContext {
  daemon: DaemonUnit;
  /** The unit as it stands. */
  before: UnitStatus;
  say(line: string): void;
}

export interface UnitPlan {
  text: string;
  /** The content of the private file with the login, when one is needed. */
  login?: string;
  /** Whether the running process may stay, if the text is the same too. */
  mayKeepRunning: boolean;
  /** What stopping the running process would cut short, in words. */
  workInHand?(): Promise<string | undefined>;
  /** Puts in place what the unit needs, and returns how to undo that. */
  prepare?(): Promise<() => Promise<void>>;
  /** Whether this process of the unit does its job. */
  isServing?(pid: number): Promise<boolean>;
}

export interface UnitKind {
  name: string;
  /** What it is called in a sentence. */
  label: string;
  isNeeded(config: Config): Promise<boolean>;
  /** Changes nothing, and throws when the unit could not run. */
  plan(context: PlanContext): Promise<UnitPlan>;
  /** What an install would write now, given the command that the unit runs. */
  text(daemon: DaemonUnit, command: string[]): Promise<string>;
}

/** Every unit that `cpr install` knows, in the order in which they are put in place. */
export const UNITS: readonly UnitKind[] = [
  {
    name: TARGET_UNIT,
    label: 'target',
    isNeeded: () => Promise.resolve(true),
    plan: async () => ({ text: await unitText(TARGET_UNIT), mayKeepRunning: true }),
    text: () => unitText(TARGET_UNIT),
  },
  {
    name: SERVER_UNIT,
    label: 'NATS server',
    isNeeded: runsServer,
    plan: planServerUnit,
    text: ({ config }, [program = '']) => serverUnitText(program, config),
  },
  {
    name: DAEMON_UNIT,
    label: 'daemon',
    isNeeded: () => Promise.resolve(true),
    // Always restarted: an upgrade changes its code and not its unit.
    plan: ({ daemon: { text, login } }) => Promise.resolve({ text, login, mayKeepRunning: false }),
    text: ({ text }) => Promise.resolve(text),
  },
  ...SERVICE_UNITS,
];

/** The units that a later version has left in this folder. */
export async function unknownUnitsIn(folder: string): Promise<UnitPlace[]> {
  return (await ownUnitsIn(folder)).filter(({ name }) => !UNITS.some((kind) => kind.name === name));
}
