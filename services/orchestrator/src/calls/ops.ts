import type { Incoming } from '@agent-cpr/bus';
import { OPS_LIMITS, opsSubjects, type Ack } from '@agent-cpr/calls';
import { isName, isRecord, likelyMeant, MeshError, messageOf, parseJson } from '@agent-cpr/protocol';
import type { Core } from '../core.ts';
import type { Kind, RecordOf } from '../store/kinds.ts';
import type { Mirror } from '../store/mirror.ts';
import { StoreUnavailable } from '../store/streams.ts';
import { isoOf } from '../time.ts';
import { pageOf, type Handlers } from './handler.ts';

type OpsKind = Extract<Kind, 'facts' | 'source' | 'ack'>;

const LIMITS: Record<OpsKind, number> = { facts: OPS_LIMITS.hosts, source: OPS_LIMITS.sources, ack: OPS_LIMITS.acks };
const hasEnded = ({ until }: Ack): boolean => Date.parse(until) <= Date.now();

export const opsHandlers: Handlers<'facts' | 'findings' | 'acks' | 'put-findings' | 'ack' | 'forget-ops'> = {
  facts({ mirror }, { host, after }) {
    const { items, next } = pageAfter(mirror, 'facts', host, after);
    return { hosts: items.flatMap(({ kept }) => kept ?? []), next };
  },

  findings({ mirror }, { source, after }) {
    const { items, next } = pageAfter(mirror, 'source', source, after);
    return { results: items.flatMap(({ kept }) => kept ?? []), next };
  },

  acks({ mirror }, { after }) {
    const { items, next } = pageAfter(mirror, 'ack', undefined, after);
    return { acks: items.filter((ack) => !hasEnded(ack)), next };
  },

  async 'put-findings'({ mirror }, result, { sender, reach }) {
    const known = mirror.get('source', result.source);
    const owner = known?.owner ?? (reach === 'any' ? undefined : sender);
    if (owner !== sender && reach !== 'any')
      throw new MeshError('forbidden', `The source ${result.source} belongs to ${owner ?? 'another'}.`, {
        nextStep: `To hand it over: cpr ops forget ${result.source}`,
      });
    await store(mirror, 'source', result.source, { owner, kept: result });
    return {};
  },

  async ack({ mirror }, { id, why, for_ms }, { sender }) {
    const findings = [...mirror.all('source').values()].flatMap(({ value }) => value?.kept?.findings ?? []);
    const finding = findings.find((one) => one.id === id) ?? null;
    // The store has only the first findings of a long result, and a report may show others.
    const mayBeUnlisted = [...mirror.all('source').values()].some(
      ({ value }) => value?.kept && value.kept.total > value.kept.findings.length,
    );
    if (!finding && !mayBeUnlisted && !mirror.get('ack', id)) {
      const meant = likelyMeant(
        id,
        findings.map((one) => one.id),
      );
      throw new MeshError('not_found', `There is no finding ${id}.`, {
        nextStep: meant ? `Did you mean ${meant}?` : 'cpr ops findings',
      });
    }
    for (const [name, { value }] of mirror.all('ack')) if (value && hasEnded(value)) await mirror.remove('ack', name);
    const nowMs = Date.now();
    const ack = {
      id,
      why,
      by: sender,
      at: isoOf(nowMs),
      until: isoOf(nowMs + for_ms),
    };
    await store(mirror, 'ack', id, ack);
    return { ack, finding };
  },

  async 'forget-ops'({ mirror }, { host, source }) {
    const known = (
      [
        ['facts', host],
        ['source', source],
      ] as const
    ).filter(([kind, name = '']) => mirror.get(kind, name)?.kept);
    for (const [kind, name = ''] of known) await store(mirror, kind, name, { kept: null });
    return { was_there: known.length > 0 };
  },
};

function pageAfter<K extends OpsKind>(
  mirror: Mirror,
  kind: K,
  only: string | undefined,
  after: string = '',
): { items: RecordOf<K>[]; next: string | null } {
  const names = [...mirror.all(kind).keys()].filter((name) => name > after && (only ?? name) === name).sort();
  const page = pageOf(names.map((name) => mirror.get(kind, name) ?? null));
  return {
    items: page.filter((item) => item !== null),
    next: page.length < names.length ? (names[page.length - 1] ?? null) : null,
  };
}

/** The last write wins. */
async function store<K extends OpsKind>(mirror: Mirror, kind: K, name: string, value: RecordOf<K>): Promise<void> {
  if (!mirror.all(kind).has(name) && mirror.all(kind).size >= LIMITS[kind])
    throw new MeshError(
      'limit_reached',
      `The store holds ${LIMITS[kind]} records of kind ${kind}, which is its limit.`,
    );
  if (!(await mirror.put(kind, name, value)) && !(await mirror.put(kind, name, value)))
    throw new StoreUnavailable(`others keep changing ${name}`);
}

/** Nobody is answered: whoever pushes reads the facts back. */
export async function keepFacts({ mirror, log }: Core, { subject, data }: Incoming): Promise<void> {
  const host = subject.slice(opsSubjects.facts('').length);
  const facts = data.length <= OPS_LIMITS.factsBytes && parseJson(Buffer.from(data).toString());
  if (!isName(host) || !isRecord(facts)) return;
  await store(mirror, 'facts', host, { kept: { host, received_at: new Date().toISOString(), facts } }).catch(
    (error: unknown) => log.warn(`The facts of ${host} were not stored. ${messageOf(error)}`),
  );
}
