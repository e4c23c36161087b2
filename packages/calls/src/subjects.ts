import { subjects } from '@agent-cpr/protocol';

/** The subjects of jobs. All but `call` and `tail` carry hints: whoever hears one asks the orchestrator, and acts on its answer. */
export const jobSubjects = {
  call: (verb: string, sender: string): string => `mesh.call.${verb}.${sender}`,
  /** A slot came due: `{job, run, slot}`. */
  tick: (job: string): string => `mesh.tick.${job}`,
  /** A run waits to be claimed: `{job, run, slot}`. */
  spawn: (worker: string): string => `mesh.spawn.${worker}`,
  /** A run is to be stopped, or the mesh was halted or resumed: the worker calls `check-in`. */
  stop: (worker: string): string => `mesh.stop.${worker}`,
  /** A delivery waits to be taken: `{job}`. */
  deliver: (worker: string): string => `mesh.deliver.${worker}`,
  /** A worker's heartbeat. */
  worker: (worker: string): string => `mesh.worker.${worker}`,
  /** Asks every worker for its heartbeat now. */
  muster: 'mesh.muster',
  /** A request to a worker for the output of a run in progress. */
  tail: (worker: string, sender: string): string => `mesh.tail.${worker}.${sender}`,
  /** A peer message waits to be claimed: `{task}`. With `{stop: true}`, the turn in hand may have to stop. */
  mail: (agent: string): string => `mesh.mail.${agent}`,
  /** Published by the leading orchestrator after each round that it completes. */
  leader: subjects.leader,
  /** Tells the other orchestrators that the store has changed. */
  stored: 'mesh.stored',
} as const;

export { teamSubjects } from '@agent-cpr/protocol';
