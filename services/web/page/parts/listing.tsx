import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Paged, Part, Route } from '#api';
import { navigate } from '../live/history.ts';
import { Link } from './link.tsx';
import { Section } from './section.tsx';

const TYPING_PAUSE_MS = 200;

interface ListingProps {
  title: string;
  part?: Part;
  route: Route;
  paged: Paged<unknown>;
  children: ComponentChildren;
}

/** A section whose filter and page are in the address. */
export function Listing({ title, part, route, paged: { total, page, pages }, children }: ListingProps): VNode {
  return (
    <Section title={title} part={part} aside={<Filter route={route} title={title} />}>
      {total === 0 && route.q ? <p class="empty">Nothing here holds “{route.q}”.</p> : children}
      {pages > 1 && (
        <nav class="pager" aria-label="Pages">
          {page > 1 && <Link to={{ ...route, page: page - 1 }}>← Previous</Link>}
          <span>
            Page {page} of {pages} · {total.toLocaleString('en-US')} in all
          </span>
          {page < pages && <Link to={{ ...route, page: page + 1 }}>Next →</Link>}
        </nav>
      )}
    </Section>
  );
}

function Filter({ route, title }: { route: Route; title: string }): VNode {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<number | undefined>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  useEffect(() => {
    if (input.current && timer.current === undefined) input.current.value = route.q ?? '';
  }, [route.q]);
  const filterSoon = (): void => {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => {
      timer.current = undefined;
      navigate({ view: route.view, q: input.current?.value }, route.q ? 'replace' : 'push');
    }, TYPING_PAUSE_MS);
  };
  return (
    <input
      ref={input}
      type="search"
      placeholder="Filter"
      aria-label={`Filter ${title}`}
      maxLength={100}
      onInput={filterSoon}
    />
  );
}
