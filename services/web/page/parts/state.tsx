import type { VNode } from 'preact';
import { inWords } from '../format.ts';
import { MARKS, toneOf, type Tone } from '../tone.ts';

export function State({ of, tone = toneOf(of), label }: { of: string; tone?: Tone; label?: string }): VNode {
  return (
    <span class={`state ${tone}`}>
      <span class="mark" aria-hidden="true">
        {MARKS[tone]}
      </span>
      {label ?? inWords(of)}
    </span>
  );
}
