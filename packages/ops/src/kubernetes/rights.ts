export const EXCESSES = {
  secrets: 'read secrets',
  exec: 'run commands in pods or connect to them',
  write: 'create, change or delete objects',
} as const;
export type Excess = keyof typeof EXCESSES;

export interface Question {
  verb: string;
  group: string;
  resource: string;
  subresource?: string;
}

export interface Rule {
  verbs: string[];
  apiGroups: string[];
  resources: string[];
}

const READS = ['get', 'list', 'watch'];
/** Every account may ask about itself. */
const SELF_REVIEWS = ['selfsubjectaccessreviews', 'selfsubjectrulesreviews', 'selfsubjectreviews'];

/** A server that says no to this says no to everything, and proves nothing. */
export const MUST_BE_ALLOWED: Question = { verb: 'list', group: '', resource: 'pods' };

export const FORBIDDEN: (Question & { excess: Excess })[] = [
  ...READS.map((verb) => ({ excess: 'secrets' as const, verb, group: '', resource: 'secrets' })),
  // A WebSocket opens with GET, so `get` is enough for these.
  ...['create', 'get'].flatMap((verb) =>
    [
      { resource: 'pods', subresource: 'exec' },
      { resource: 'pods', subresource: 'attach' },
      { resource: 'pods', subresource: 'portforward' },
      { resource: 'nodes', subresource: 'proxy' },
    ].map((target) => ({ excess: 'exec' as const, verb, group: '', ...target })),
  ),
  ...['create', 'patch', 'delete'].flatMap((verb) =>
    [
      { group: '', resource: 'pods' },
      { group: 'apps', resource: 'deployments' },
      { group: 'batch', resource: 'jobs' },
    ].map((target) => ({ excess: 'write' as const, verb, ...target })),
  ),
];

/** What a granted rule allows beyond reading. One that is limited to named objects counts too. */
export function excessesOf(rule: Rule): Excess[] {
  const excesses = FORBIDDEN.filter((question) => allows(rule, question)).map(({ excess }) => excess);
  const isJudgedAbove = (resource: string): boolean =>
    /^(pods\/(exec|attach|portforward)|nodes\/proxy)$/.test(resource);
  const hasOthers = rule.resources.some((resource) => !SELF_REVIEWS.includes(resource) && !isJudgedAbove(resource));
  if (hasOthers && rule.verbs.some((verb) => !READS.includes(verb))) excesses.push('write');
  return [...new Set(excesses)];
}

function allows({ verbs, apiGroups, resources }: Rule, { verb, group, resource, subresource }: Question): boolean {
  const has = (granted: string[], ...wanted: string[]): boolean =>
    granted.some((word) => word === '*' || wanted.includes(word));
  const names = subresource ? [`${resource}/${subresource}`, `*/${subresource}`] : [resource];
  return has(verbs, verb) && has(apiGroups, group) && has(resources, ...names);
}
