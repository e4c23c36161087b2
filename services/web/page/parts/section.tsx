import { createContext, type ComponentChildren, type VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { Frame, Part } from '#api';
import { Prose } from './prose.tsx';

export const StaleParts = createContext<Frame['stale']>([]);
const IsStale = createContext(false);

interface SectionProps {
  title: string;
  /** Where its data comes from. While that is stale, nothing in it is green. */
  part?: Part;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, part, aside, children }: SectionProps): VNode {
  const stale = useContext(StaleParts).find((one) => one.part === part);
  const isStale = stale !== undefined;
  if (stale?.is_withheld)
    return (
      <section aria-label={title}>
        <header>
          <h2>{title}</h2>
        </header>
        <Empty text={stale.reason} />
      </section>
    );
  return (
    <section aria-label={title} class={isStale ? 'stale' : undefined}>
      <header>
        <h2>{title}</h2>
        {isStale && <span class="tag warn">not current</span>}
        <div class="aside">{aside}</div>
      </header>
      <IsStale.Provider value={isStale}>{children}</IsStale.Provider>
    </section>
  );
}

/** Says that there is nothing only when that is known. */
export function Empty({ text }: { text: string }): VNode {
  const isStale = useContext(IsStale);
  return (
    <p class="empty">
      <Prose text={isStale ? 'Not known at present. The notice above says why.' : text} />
    </p>
  );
}
