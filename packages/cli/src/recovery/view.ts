import { formatDuration, type CommandName, type Result } from '@agent-cpr/protocol';
import { columns, type Style } from '../style.ts';

/** What a renderer knows besides the result. */
export interface View {
  agent: string;
  /** The agent's name, bold and as wide as the longest one asked. */
  title: string;
  isOneOfSeveral: boolean;
  tookMs: number;
  nowMs: number;
  style: Style;
  /** Rewrites the `cpr ...` commands in a text as this user types them. */
  typed: (text: string) => string;
  /** `margin` is how far the lines will be indented. */
  next: (nextStep: string | undefined, margin?: number) => string[];
}

/** Turns a result, already free of terminal escapes, into lines for people. */
export type Renderer<Name extends CommandName> = (result: Result<Name>, view: View) => string[] | Promise<string[]>;

/** "5m ago" or "in 2h". */
export function relativeTime(time: string, nowMs: number): string {
  const aheadS = Math.round((Date.parse(time) - nowMs) / 1000);
  if (Number.isNaN(aheadS)) return time;
  if (aheadS === 0) return 'just now';
  return aheadS > 0 ? `in ${formatSeconds(aheadS)}` : `${formatSeconds(-aheadS).replace(/ \d+s$/, '')} ago`;
}

export function formatSeconds(seconds: number): string {
  return seconds < 1 ? '0s' : formatDuration(Math.floor(seconds) * 1000);
}

/** Labels and values in two columns. Empty values are left out. */
export function factLines(facts: Record<string, string | false | null>, { style }: View): string[] {
  return columns(Object.entries(facts).flatMap(([label, text]) => (text ? [[style.dim(label), text]] : [])));
}
