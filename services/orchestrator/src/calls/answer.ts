import { calls, isChange, isVerb, ticketRequestSchema, type Verb } from '@agent-cpr/calls';
import { isRecord, MeshError, parseJson, replyErrorOf } from '@agent-cpr/protocol';
import type { Throttle } from '@agent-cpr/runtime';
import type { Core } from '../core.ts';
import { readClocks, type Tickets } from '../tickets.ts';
import { backupHandlers } from './backup.ts';
import { changeHandlers } from './changes.ts';
import { haltHandlers } from './halt.ts';
import type { Handlers } from './handler.ts';
import { bridgeHandlers } from './mail-bridge.ts';
import { listHandlers } from './mail-lists.ts';
import { sendHandlers } from './mail-send.ts';
import { opsHandlers } from './ops.ts';
import { overviewHandlers } from './overview.ts';
import { readParams } from './params.ts';
import { readHandlers } from './reads.ts';
import { forbidden, reachOf } from './rights.ts';
import { teamHandlers } from './team.ts';
import { workHandlers } from './work.ts';

const OPEN_CALLS_MAX = 4096;
const TICKET_REQUEST_BYTES_MAX = 1024;
const HANDLERS: Handlers<Verb> = {
  ...changeHandlers,
  ...readHandlers,
  ...haltHandlers,
  ...backupHandlers,
  ...workHandlers,
  ...teamHandlers,
  ...sendHandlers,
  ...bridgeHandlers,
  ...listHandlers,
  ...opsHandlers,
  ...overviewHandlers,
};

const isMail = (verb: Verb): boolean => ['send', 'mail', 'bridge'].includes(calls[verb].access);

/** Workers and messages are answered by the leader alone. A deposed one that woke would grant claims that nobody waits for any more. */
export function isForUs({ lease }: Core, verb: string): boolean {
  return !isVerb(verb) || (calls[verb].access !== 'work' && !isMail(verb)) || lease.isHeld;
}

interface Call {
  verb: string;
  sender: string;
  data: Uint8Array;
  throttle: Throttle;
  tickets: Tickets;
  ticket: string | undefined;
  openCalls: number;
}

/** The call's result, or undefined when it turns out to be another orchestrator's to answer. */
export async function answer(core: Core, call: Call): Promise<object | undefined> {
  const { verb, sender, data, throttle, tickets, ticket, openCalls } = call;
  if (!isVerb(verb))
    throw new MeshError('unknown_command', `There is no call ${verb.slice(0, 64)}.`, {
      nextStep: 'This orchestrator may be older than the caller.',
    });
  const ticketMs = verb === 'status' && openCalls < OPEN_CALLS_MAX ? ticketMsOf(data) : undefined;
  // One that is slow to reach the store then loses the race for the caller.
  if (ticketMs !== undefined) return core.mirror.sync().then(() => ({ ticket: tickets.issue(ticketMs, readClocks()) }));
  const { access } = calls[verb];
  const reach = reachOf(core.config().allow, sender);
  // Workers and the operator move in bulk, and single messages have limits of their own. This one is for a bot in a loop.
  const isFree = access === 'work' || reach === 'any' || (isMail(verb) && !Object.hasOwn(listHandlers, verb));
  const release = isFree ? () => undefined : throttle.admit(sender, performance.now());
  if (!release || openCalls >= OPEN_CALLS_MAX)
    throw new MeshError('busy', `Too many calls from ${sender}.`, { nextStep: 'Wait a moment, then try again.' });
  const isRecorded = (access === 'change' || access === 'admin') && !['stage', 'backup', 'restore'].includes(verb);
  let params: Record<string, unknown> = {};
  try {
    if (access === 'change' && reach === 'none') throw forbidden(sender, 'change jobs', 'own-jobs');
    if (access === 'admin' && reach !== 'any') throw forbidden(sender, `call ${verb}`, 'jobs');
    params = readParams(verb, data);
    // Messages need only the halt from the mirror, and whoever sets that tells the leader.
    if (!isMail(verb)) await catchUp(core, verb);
    if (!isForUs(core, verb)) return undefined;
    const requireWaiting = (): void => tickets.requireFresh(ticket, readClocks());
    if (isChange(verb)) requireWaiting();
    const result = await HANDLERS[verb](core, params as never, { sender, reach, requireWaiting });
    if (isRecorded && !params.dry_run)
      core.hints.event({ kind: 'command', command: verb, sender, outcome: 'ok', message: subjectOf(params) });
    return result;
  } catch (error) {
    const { code, message } = replyErrorOf(error);
    if (isRecorded && !params.dry_run)
      core.hints.event({ kind: 'command', command: verb, sender, outcome: code, message });
    throw error;
  } finally {
    release();
  }
}

/** A full disk turns the store off. `status` then answers from memory, so that it can name that cause. */
async function catchUp(core: Core, verb: Verb): Promise<void> {
  await core.mirror.sync().catch((error: unknown) => {
    if (verb !== 'status' || core.fullStoreFolder() === undefined) throw error;
  });
}

function ticketMsOf(data: Uint8Array): number | undefined {
  if (data.length > TICKET_REQUEST_BYTES_MAX) return undefined;
  return ticketRequestSchema.safeParse(parseJson(Buffer.from(data).toString())).data?.ticket_ms;
}

/** Names only: a job's script or prompt stays out of the events. */
function subjectOf({ job, jobs, reason, id, source, host }: Record<string, unknown>): string {
  const named = isRecord(jobs) ? Object.keys(jobs).join(', ') : (job ?? reason ?? id ?? source ?? host);
  return typeof named === 'string' && named ? named : 'Done.';
}
