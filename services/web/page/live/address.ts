import type { Route } from '#api';

export const VIEW_TITLES: Record<Route['view'], string> = {
  overview: 'Overview',
  attention: 'Needs attention',
  fleet: 'Fleet',
  agent: 'Agent',
  incidents: 'Incidents',
  jobs: 'Jobs',
  job: 'Job',
  teams: 'Teams',
  team: 'Team',
  peers: 'Peers',
  conversation: 'Conversation',
  findings: 'Findings',
  spend: 'Spend',
};

export function readRoute(search: string): Route {
  const query = new URLSearchParams(search);
  const view = query.get('view') ?? '';
  const page = Number(query.get('page'));
  return {
    view: Object.hasOwn(VIEW_TITLES, view) ? (view as Route['view']) : 'overview',
    name: query.get('name') ?? undefined,
    run: query.get('run') ?? undefined,
    q: query.get('q') ?? undefined,
    page: Number.isSafeInteger(page) && page > 1 ? page : undefined,
  };
}

export function addressOf({ view, name, run, q, page = 1 }: Route): string {
  const entries = Object.entries({ view, name, run, q, page: page > 1 ? String(page) : '' });
  return `?${new URLSearchParams(entries.filter((entry): entry is [string, string] => Boolean(entry[1]))).toString()}`;
}

/** The same for every filter, page and run of one view. */
export const subjectOf = ({ view, name = '' }: Route): string => `${view} ${name}`;
