import { useEffect, useState } from 'preact/hooks';
import type { Route } from '#api';
import { addressOf, readRoute } from './address.ts';

export function navigate(route: Route, how: 'push' | 'replace' = 'push'): void {
  history.replaceState(scrollY, '');
  if (how === 'push') history.pushState(0, '', addressOf(route));
  else history.replaceState(scrollY, '', addressOf(route));
  dispatchEvent(new PopStateEvent('popstate'));
}

/** A view's data comes after the browser's own attempt to do this. */
export function restoreScroll(): void {
  scrollTo(0, Number(history.state));
}

export function useRoute(): Route {
  const [search, setSearch] = useState(location.search);
  useEffect(() => {
    const read = (): void => setSearch(location.search);
    addEventListener('popstate', read);
    return () => removeEventListener('popstate', read);
  }, []);
  return readRoute(search);
}
