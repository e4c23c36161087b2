import type { Paged, Route } from '../api.ts';

export const PAGE_ROWS = 50;

/** A page beyond the last gives the last. The filter ignores letter case. */
export function paged<Row>(
  all: readonly Row[],
  { q, page = 1 }: Pick<Route, 'q' | 'page'>,
  textOf: (row: Row) => unknown[],
  size: number = PAGE_ROWS,
): Paged<Row> {
  const wanted = q?.trim().toLowerCase();
  const found = wanted ? all.filter((row) => textOf(row).join(' ').toLowerCase().includes(wanted)) : all;
  const pages = Math.max(1, Math.ceil(found.length / size));
  const shown = Math.min(pages, Math.max(1, Math.floor(page) || 1));
  return { rows: found.slice((shown - 1) * size, shown * size), total: found.length, page: shown, pages };
}
