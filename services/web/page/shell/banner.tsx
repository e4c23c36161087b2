import type { VNode } from 'preact';
import { Link } from '../parts/link.tsx';
import { MARKS } from '../tone.ts';
import type { Verdict } from './verdict.ts';

export function Banner(props: { verdict: Verdict; isLarge: boolean; isPinned: boolean }): VNode {
  const { tone, headline, detail } = props.verdict;
  return (
    <div class={`verdict ${tone} ${props.isLarge ? 'large' : ''} ${props.isPinned ? 'pinned' : ''}`}>
      <span class="mark" aria-hidden="true">
        {MARKS[tone]}
      </span>
      <div>
        <h1 aria-live="polite">{props.isLarge ? headline : <Link to={{ view: 'overview' }}>{headline}</Link>}</h1>
        <p>{detail}</p>
      </div>
    </div>
  );
}
