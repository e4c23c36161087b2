import { isRecord } from '@agent-cpr/protocol';
import { listAt, textAt, valueAt, type Path } from '../documents.ts';
import { parseOrRefuse, refusal, setValue, type Setting } from './set-value.ts';

/** What to set, from the values of a file's documents. */
export type Remedy = (values: unknown[]) => Setting[];

export function applyRemedy(source: string, remedy: Remedy): string {
  const mark = source.startsWith('\uFEFF') ? '\uFEFF' : '';
  const text = source.slice(mark.length);
  return mark + remedy(parseOrRefuse(text).values).reduce(setValue, text);
}

function only(values: unknown[], what: string, isIt: (value: unknown) => boolean): number {
  const index = values.findIndex(isIt);
  if (index < 0) throw refusal(`It no longer has ${what}.`);
  if (values.findLastIndex(isIt) !== index) throw refusal(`It has ${what} more than once.`);
  return index;
}

function servicePath(values: unknown[], name: string): Path {
  return [only(values, `the service ${name}`, (file) => isRecord(valueAt(file, ['services', name]))), 'services', name];
}

function refuseVariable(what: string, value: unknown): void {
  if (typeof value === 'string' && value.includes('$'))
    throw refusal(`${what} comes from a variable, which is set outside this file.`);
}

export const serviceZone =
  (name: string, zone: string): Remedy =>
  (values) => {
    const path = [...servicePath(values, name), 'environment'];
    const environment = valueAt(values, path) ?? {};
    if (isRecord(environment)) {
      refuseVariable('TZ', environment.TZ);
      return [{ path: [...path, 'TZ'], value: zone }];
    }
    if (!Array.isArray(environment)) throw refusal(`The environment of ${name} is neither a list nor a block.`);
    const index = environment.findLastIndex((entry) => typeof entry === 'string' && /^TZ(=|$)/.test(entry));
    refuseVariable('TZ', environment[index]);
    return [{ path: [...path, index < 0 ? environment.length : index], value: `TZ=${zone}` }];
  };

export const serviceLogDriver =
  (name: string, driver: string, options: Record<string, string>): Remedy =>
  (values) => {
    const path = [...servicePath(values, name), 'logging'];
    const present = textAt(values, ...path, 'driver');
    refuseVariable('The log driver', present);
    if (present === driver) return [];
    // Docker refuses to start a container that has another driver's options.
    const setsOptions = Object.keys(options).length > 0 || valueAt(values, [...path, 'options']) !== undefined;
    return [
      { path: [...path, 'driver'], value: driver },
      ...(setsOptions ? [{ path: [...path, 'options'], value: options }] : []),
    ];
  };

export const serviceLogSize =
  (name: string, size: string): Remedy =>
  (values) => {
    const path = [...servicePath(values, name), 'logging'];
    const [driver, present] = [textAt(values, ...path, 'driver'), textAt(values, ...path, 'options', 'max-size')];
    refuseVariable('The log driver or its size', `${driver ?? ''}${present ?? ''}`);
    if ((driver ?? 'json-file') !== 'json-file' || /^[1-9]/.test(present ?? '')) return [];
    // The driver is named too: under another default, the option would stop the container from starting.
    return [
      { path: [...path, 'driver'], value: 'json-file' },
      { path: [...path, 'options', 'max-size'], value: size },
    ];
  };

const POD_SPECS: Record<string, Path | undefined> = {
  Pod: ['spec'],
  CronJob: ['spec', 'jobTemplate', 'spec', 'template', 'spec'],
};

export const manifestZone =
  ({ kind, name, group, container }: Record<'kind' | 'name' | 'group' | 'container', string>, zone: string): Remedy =>
  (values) => {
    const isIt = (file: unknown): boolean =>
      textAt(file, 'kind') === kind &&
      textAt(file, 'metadata', 'name') === name &&
      (textAt(file, 'metadata', 'namespace') ?? '') === group;
    const list = [
      only(values, `the ${kind} ${name}`, isIt),
      ...(POD_SPECS[kind] ?? ['spec', 'template', 'spec']),
      'containers',
    ];
    const at = only(listAt(values, ...list), `the container ${container}`, (one) => textAt(one, 'name') === container);
    const path = [...list, at, 'env'];
    const variables = listAt(values, ...path);
    const index = variables.findLastIndex((variable) => textAt(variable, 'name') === 'TZ');
    if (index < 0) return [{ path: [...path, variables.length], value: { name: 'TZ', value: zone } }];
    if (valueAt(variables, [index, 'valueFrom'])) throw refusal('TZ comes from a ConfigMap or a Secret.');
    refuseVariable('TZ', textAt(variables, index, 'value'));
    return [{ path: [...path, index, 'value'], value: zone }];
  };
