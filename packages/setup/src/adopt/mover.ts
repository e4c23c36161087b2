import type { Client } from '@agent-cpr/client';
import type { Config, ConfigFlags } from '@agent-cpr/config';
import { messageOf, nextStepOf } from '@agent-cpr/protocol';
import type * as z from 'zod';

/** Why something cannot move, and what would let it. */
export interface Obstacle {
  reason: string;
  next_step: string;
}

export function obstacleOf(error: unknown): Obstacle {
  const nextStep = nextStepOf(error);
  return { reason: messageOf(error), next_step: nextStep ?? 'Mend that, and try again.' };
}

/** The account that moves in. */
export interface Site {
  flags: ConfigFlags;
  /** As it stands when a mover is called. Before the mesh is made, it has the name and the home that it will have. */
  config: Config;
  /** Each Hermes home of this account, the agent's own first. */
  homes: string[];
  /** Set when the mesh will not be able to store jobs and messages. */
  obstacle: Obstacle | undefined;
  /** Whether `cpr install` runs the services here. If not, they belong to `cpr up` or to another supervisor. */
  hasUnits: boolean;
  /** Connects on first use, as the operator. */
  client: Client;
  timeoutMs: number | undefined;
  /** Undo without a mesh that does not answer. */
  isForced?: boolean;
  /** Tells the user of a wait. */
  say: (line: string) => void;
}

/** One old thing, as the plan shows it. */
export interface Found<Detail> {
  /** Its path or name. With the mover's kind, it names the move from one run to the next. */
  subject: string;
  /** What `--confirm` will do, a sentence each. */
  actions: string[];
  warnings: string[];
  /** Set when it stays where it is. */
  obstacle?: Obstacle;
  /** What `move` and `undo` need. It is on the disk before either is called, and holds no secret. */
  detail: Detail;
}

/** Writes the detail down again. Call it before a change whose undoing needs to know something more. */
export type Remember<Detail> = (detail: Detail) => Promise<void>;

/**
 * Moves one kind of thing, and puts it back. A kill may cut `move` or `undo` short at any point, and either may be
 * called next: each acts on what it then finds. Both return notes for the user, and throw a MeshError to fail.
 */
export interface Mover<Detail = unknown> {
  kind: string;
  detail: z.ZodType<Detail>;
  /** Changes nothing, and works without a mesh. `moved` has the details of the earlier moves of this kind. */
  find(site: Site, moved: readonly Detail[]): Promise<Found<Detail>[]>;
  move(detail: Detail, site: Site, remember: Remember<Detail>): Promise<string[]>;
  undo(detail: Detail, site: Site, remember: Remember<Detail>): Promise<string[]>;
}
