import type { CommandName, Result } from '@agent-cpr/protocol';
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

/** Labels and values in two columns. Empty values are left out. */
export function factLines(facts: Record<string, string | false | null>, { style }: View): string[] {
  return columns(Object.entries(facts).flatMap(([label, text]) => (text ? [[style.dim(label), text]] : [])));
}
