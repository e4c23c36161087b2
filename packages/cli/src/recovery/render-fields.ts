import { indent } from '../style.ts';
import type { View } from './view.ts';

/** Any result, as YAML under the agent's name. */
export async function renderFields(result: unknown, { title, style }: View): Promise<string[]> {
  const { stringify } = await import('yaml');
  const fields = stringify(result, { lineWidth: 0 }).trimEnd();
  return [`${title}  ${style.green('done')}`, ...indent(fields === '{}' ? [] : [fields])];
}
