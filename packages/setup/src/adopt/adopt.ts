import { loadConfig } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';
import { meshMover, reinstall } from './mesh.ts';
import { obstacleOf, type Found, type Mover, type Obstacle, type Site } from './mover.ts';
import { MOVERS } from './movers.ts';
import { AdoptionRecord, withAdoptionLock, type Entry } from './record.ts';
import { withSite, type AdoptOptions } from './site.ts';

export type { AdoptOptions } from './site.ts';

/** One old thing, and how far it has come. */
export interface Move {
  kind: string;
  subject: string;
  /** `stays`: it was not touched. `unfinished`: its move or its undoing was begun, and can be taken up again. */
  state: 'planned' | 'stays' | 'moved' | 'unfinished' | 'undone';
  actions: string[];
  warnings: string[];
  notes: string[];
  obstacle: Obstacle | null;
}

/** What has moved, and what would. It changes nothing. */
export async function planAdoption(options: AdoptOptions): Promise<Move[]> {
  const record = await AdoptionRecord.open((await loadConfig(options.flags)).paths);
  const planned = await withSite(options, async (site) => {
    const moves: Move[] = [];
    for (const mover of [meshMover, ...MOVERS])
      for (const found of await findNew(mover, site, record))
        moves.push(moveOf({ ...found, kind: mover.kind }, canMove(found) ? 'planned' : 'stays'));
    return moves;
  });
  const recorded = record.entries.map((entry) => moveOf(entry, entry.state === 'moved' ? 'moved' : 'unfinished'));
  return [...recorded, ...planned.filter((move) => !isNeedless(move, planned))];
}

/** Finishes what was begun, and moves what is new. One thing that cannot move does not hold up the others. */
export function adopt(options: AdoptOptions): Promise<Move[]> {
  return withRecord(options, async (record) => {
    const halfUndone = await undoEach(options, record, ({ state }) => state === 'undoing');
    if (halfUndone.some(({ state }) => state === 'unfinished')) return halfUndone;
    const moves = record.entries.flatMap((entry) => (entry.state === 'moved' ? moveOf(entry, 'moved') : []));
    const needsMesh = (await planAdoption(options)).some(
      ({ kind, state }) => kind === meshMover.kind && state !== 'moved',
    );
    for (const mover of needsMesh ? [meshMover, ...MOVERS] : MOVERS) {
      await withSite(options, async (site) => {
        for (const entry of record.entries.filter(({ kind, state }) => kind === mover.kind && state === 'moving'))
          moves.push(await carryOut(mover, entry, site, record));
        for (const found of await findNew(mover, site, record)) {
          const { subject, actions, warnings, detail } = found;
          const entry: Entry = { kind: mover.kind, subject, state: 'moving', actions, detail };
          if (canMove(found)) record.entries.push(entry);
          const move = canMove(found)
            ? await carryOut(mover, entry, site, record)
            : moveOf({ ...entry, ...found }, 'stays');
          moves.push({ ...move, warnings });
        }
      });
      if (moves.some(({ kind, state }) => kind === meshMover.kind && state === 'unfinished')) break;
    }
    return moves;
  });
}

/** Puts back all that was moved, the latest first. It stops at a failure, since the rest may be what runs that job. */
export function undoAdoption(options: AdoptOptions): Promise<Move[]> {
  return withRecord(options, async (record) => {
    if (!options.isForced && needsOwnServices(record)) await reinstall(options);
    return undoEach(options, record, () => true);
  });
}

/** Whether the move installed the services, and has put something on them. */
function needsOwnServices({ entries }: AdoptionRecord): boolean {
  const services = entries.filter(({ kind }) => kind === meshMover.kind);
  return services.length > 0 && services.length < entries.length && services.every(({ state }) => state === 'moved');
}

async function withRecord(options: AdoptOptions, work: (record: AdoptionRecord) => Promise<Move[]>): Promise<Move[]> {
  const { paths } = await loadConfig(options.flags);
  return withAdoptionLock(paths, async () => work(await AdoptionRecord.open(paths)));
}

const canMove = ({ actions, obstacle }: Found<unknown>): boolean => actions.length > 0 && !obstacle;

/** A mesh is made only for something that moves onto it. */
function isNeedless({ kind, subject }: Move, planned: readonly Move[]): boolean {
  const hasCargo = planned.some((other) => other.kind !== meshMover.kind && other.state === 'planned');
  return kind === meshMover.kind && !subject.endsWith('.service') && !hasCargo;
}

async function findNew(mover: Mover, site: Site, { entries }: AdoptionRecord): Promise<Found<unknown>[]> {
  const own = entries.filter(({ kind }) => kind === mover.kind);
  const found = await mover.find(
    site,
    own.map(({ detail }) => mover.detail.parse(detail)),
  );
  return found.filter(({ subject }) => !own.some((entry) => entry.subject === subject && entry.state !== 'moved'));
}

async function carryOut(mover: Mover, entry: Entry, site: Site, record: AdoptionRecord): Promise<Move> {
  await record.save();
  try {
    const notes = await mover.move(mover.detail.parse(entry.detail), site, (detail) => remember(entry, detail, record));
    entry.state = 'moved';
    await record.save();
    return moveOf({ ...entry, notes }, 'moved');
  } catch (error) {
    return moveOf({ ...entry, obstacle: obstacleOf(error) }, 'unfinished');
  }
}

async function undoEach(
  options: AdoptOptions,
  record: AdoptionRecord,
  isChosen: (entry: Entry) => boolean,
): Promise<Move[]> {
  const moves: Move[] = [];
  for (const entry of record.entries.filter(isChosen).reverse()) {
    const mover = moverOf(entry);
    entry.state = 'undoing';
    await record.save();
    try {
      const notes = await withSite(options, (site) =>
        mover.undo(mover.detail.parse(entry.detail), site, (detail) => remember(entry, detail, record)),
      );
      moves.push(moveOf({ ...entry, notes }, 'undone'));
    } catch (error) {
      return [...moves, moveOf({ ...entry, obstacle: obstacleOf(error) }, 'unfinished')];
    }
    record.entries.splice(record.entries.indexOf(entry), 1);
    await record.save();
  }
  return moves;
}

function moverOf({ kind }: Entry): Mover {
  const mover = [meshMover, ...MOVERS].find((one) => one.kind === kind);
  if (mover) return mover;
  throw new MeshError('failed', `A later version of agent-cpr has moved a thing of the kind "${kind}".`, {
    nextStep: 'Undo the move with that version.',
  });
}

function remember(entry: Entry, detail: unknown, record: AdoptionRecord): Promise<void> {
  entry.detail = detail;
  return record.save();
}

function moveOf(
  known: Pick<Move, 'kind' | 'subject' | 'actions'> & Partial<Pick<Move, 'warnings' | 'notes' | 'obstacle'>>,
  state: Move['state'],
): Move {
  const { kind, subject, actions, warnings = [], notes = [], obstacle = null } = known;
  return { kind, subject, state, actions, warnings, notes, obstacle };
}
