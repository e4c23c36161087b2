import { isRecord, likelyMeant, nameSchema } from '@agent-cpr/protocol';
import * as z from 'zod';
import { deferred, duration, httpUrl, named, normalKey, section, shortFor } from './fields.ts';
import type { Variables } from './paths.ts';
import { TARGET_KINDS, type Target, type TargetKind } from './target-kinds.ts';
import type { Config } from './types.ts';
import { secretsOfUrl } from './url-secrets.ts';

const TARGETS_MAX = 64;
const DEAD_MAN_EVERY_MS = 60_000;

type Refuse = (path: PropertyKey[], message: string) => never;

const targetSchema = z.unknown().transform((typed, context) =>
  readTarget(isRecord(typed) ? typed : {}, (path, message) => {
    context.addIssue({ code: 'custom', path, message });
    return z.NEVER;
  }),
);

export const targetsSchema = named(nameSchema, targetSchema).refine(
  (targets) => Object.keys(targets).length <= TARGETS_MAX,
  `may name up to ${TARGETS_MAX} targets`,
);

export const deadManSchema = shortFor(
  'url',
  deferred(() => section({ url: httpUrl, every: duration(100).default(DEAD_MAN_EVERY_MS) })),
);

interface FileDelivery {
  targets: Record<string, Target>;
  alerts: string[];
  dead_man?: z.output<typeof deadManSchema>;
}

const kindOf = ({ kind }: Pick<Target, 'kind'>): TargetKind<object> => TARGET_KINDS[kind];

function readTarget(typed: Record<string, unknown>, refuse: Refuse): Target {
  const names = Object.keys(TARGET_KINDS) as Target['kind'][];
  const keys = Object.keys(typed);
  const [key = '', second] = keys.filter((candidate) => names.some((name) => name === normalKey(candidate)));
  const kind = names.find((name) => name === normalKey(key));
  if (second) return refuse([second], `cannot stand beside ${key}: a target has one kind. Give each a name of its own`);
  if (!kind) {
    const slip = keys.find((candidate) => likelyMeant(candidate, names));
    if (slip) return refuse([slip], `is not a kind of target. Did you mean ${likelyMeant(slip, names) ?? ''}?`);
    return refuse([], `needs one of the keys ${names.join(', ')}, as in { webhook: URL }`);
  }

  return { kind, ...readSettings(kindOf({ kind }), key, typed, refuse) } as Target;
}

/** A kind's options may stand inside its block, which `key` names, or beside it. */
function readSettings(kind: TargetKind<object>, key: string, typed: Record<string, unknown>, refuse: Refuse): object {
  const { [key]: value, ...beside } = typed;
  const block = isRecord(value) ? value : value === null ? {} : kind.short(value);
  const given = new Map<string, { path: string[]; value: unknown }>();
  for (const [option, child, path] of [
    ...Object.entries(block).map(([name, each]) => [name, each, isRecord(value) ? [key, name] : [key]] as const),
    ...Object.entries(beside).map(([name, each]) => [name, each, [name]] as const),
  ]) {
    const meant = new Map(Object.entries(kind.spellings ?? {})).get(normalKey(option)) ?? normalKey(option);
    if (given.has(meant)) return refuse([...path], `gives ${meant} a second time. Keep one`);
    given.set(meant, { path: [...path], value: child });
  }

  const parsed = kind.block().safeParse(Object.fromEntries([...given].map(([option, each]) => [option, each.value])));
  for (const { code, path, message } of parsed.error?.issues ?? []) {
    const [option = '', ...deeper] = path.map(String);
    const source = given.get(option);
    const isMissing = !['custom', 'unrecognized_keys'].includes(code) && (source?.value ?? undefined) === undefined;
    if (isMissing) refuse([key], `needs ${option}. ${kind.example}`);
    else refuse([...(source?.path ?? [key]), ...deeper], message);
  }
  return parsed.data ?? z.NEVER;
}

export function checkAlertNames({ targets, alerts }: FileDelivery, context: z.RefinementCtx): void {
  const known = Object.keys(targets);
  for (const [index, name] of alerts.entries()) {
    if (known.includes(name)) continue;
    const meant = likelyMeant(name, known);
    const others = known.length > 0 ? `The targets are ${known.join(', ')}` : 'Add it under targets';
    context.addIssue({
      code: 'custom',
      path: ['alerts', index],
      message: `names ${name.slice(0, 64)}, which is not a target. ${meant ? `Did you mean ${meant}?` : others}`,
    });
  }
}

export function secretsOfTarget(target: Target): string[] {
  return kindOf(target)
    .secrets(target)
    .flatMap((secret) => secret || []);
}

/** Relative paths and commands start from `folder`. */
export function deliveryFrom(
  { targets, alerts, dead_man }: FileDelivery,
  folder: string,
  env: Variables,
): Pick<Config, 'targets' | 'alerts' | 'deadMan' | 'secrets'> {
  const placed = (target: Target): Target => ({ ...target, ...kindOf(target).placed?.(target, folder, env) });
  return {
    targets: Object.fromEntries(Object.entries(targets).map(([name, target]) => [name, placed(target)])),
    alerts: [...new Set(alerts)],
    deadMan: dead_man && { url: dead_man.url, everyMs: dead_man.every },
    secrets: [...Object.values(targets).flatMap(secretsOfTarget), ...(dead_man ? secretsOfUrl(dead_man.url) : [])],
  };
}
