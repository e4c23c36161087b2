import { posix } from 'node:path';
import { isRecord } from '@agent-cpr/protocol';
import type { Container } from '../facts/schema.ts';
import type { Workload } from '../kubernetes/cluster.ts';
import { listAt, parseFile, textAt, valueAt } from './documents.ts';

/** A Compose service, a Kubernetes object or a Helm release, as a file in a repo has it. */
export interface Definition {
  repo: string;
  path: string;
  /** `compose`, `release`, or the Kubernetes kind. */
  kind: string;
  name: string;
  /** The Compose project, or the namespace if the file names one. */
  group?: string;
  containerName?: string;
  image?: string;
}

const RELEASE_KINDS = ['HelmRelease', 'HelmChart', 'Application'];
const RELEASE_LABELS = ['meta.helm.sh/release-name', 'helm.toolkit.fluxcd.io/name', 'argocd.argoproj.io/instance'];

export function definitionsIn(repo: string, path: string, source: string): Definition[] {
  return (parseFile(source)?.values ?? []).flatMap((value) => {
    const found = [...servicesIn(value, posix.basename(posix.dirname(`${repo}/${path}`))), ...objectsIn(value, path)];
    return found.map((one) => ({ repo, path, ...one }));
  });
}

type Entry = Omit<Definition, 'repo' | 'path'>;

function servicesIn(file: unknown, folder: string): Entry[] {
  const services = valueAt(file, ['services']);
  // Compose makes the folder's name into a project's in this way.
  const group = (textAt(file, 'name') ?? folder).toLowerCase().replace(/[^\w-]/g, '');
  return Object.entries(isRecord(services) ? services : {}).map(([name, service]) => {
    const [containerName, image] = [textAt(service, 'container_name'), textAt(service, 'image')];
    return { kind: 'compose', name, group, containerName, image };
  });
}

function objectsIn(file: unknown, path: string): Entry[] {
  const [kind, name] = [textAt(file, 'kind'), textAt(file, 'metadata', 'name')];
  const releases = [
    ...(RELEASE_KINDS.includes(kind ?? '') ? [name, textAt(file, 'spec', 'releaseName')] : []),
    ...(posix.basename(path) === 'Chart.yaml' ? [textAt(file, 'name')] : []),
    ...listAt(file, 'helmCharts').map((chart) => textAt(chart, 'releaseName')),
    ...listAt(file, 'releases').map((release) => textAt(release, 'name')),
  ];
  return [
    ...(kind && name ? [{ kind, name, group: textAt(file, 'metadata', 'namespace') }] : []),
    ...releases.flatMap((release) => (release ? { kind: 'release', name: release } : [])),
  ];
}

/** Each look-up gives the best matches. More than one means that the repos do not tell which file it is. */
export class Definitions {
  readonly #byName = new Map<string, Definition[]>();

  constructor(all: Definition[]) {
    for (const one of all) {
      const twins = this.#named(one.kind, one.name);
      twins.push(one);
      this.#byName.set(`${one.kind}/${one.name}`, twins);
    }
  }

  ofContainer(host: string, { name, compose }: Container): Definition[] {
    if (compose?.service === undefined) return [];
    const files = compose.config_files.map((file) => posix.resolve(compose.working_dir ?? '/', file));
    return best(this.#named('compose', compose.service), ({ repo, path, group, containerName }) => {
      const parts = `${repo}/${path}`.split('/');
      const isSameFile = files.some((file) => file.endsWith(`/${parts.slice(-2).join('/')}`));
      const signs = [isSameFile, group === compose.project, containerName === name].filter(Boolean).length;
      if (signs === 0) return 0;
      const namesHost = parts.slice(1).some((part) => part.toLowerCase() === host.toLowerCase());
      // Of a project's files, the last one wins.
      const order = files.findLastIndex((file) => posix.basename(file) === parts.at(-1)) + 1;
      return (namesHost ? 10_000 : 0) + (isSameFile ? 1000 + order * 10 : 0) + signs;
    });
  }

  ofWorkload({ kind, namespace, name }: Workload): Definition[] {
    return best(this.#named(kind, name), ({ group }) => (group === namespace ? 2 : group === undefined ? 1 : 0));
  }

  hasReleaseOf({ labels }: Workload): boolean {
    const names = [...RELEASE_LABELS.map((label) => labels[label]), labels['argocd.argoproj.io/tracking-id']];
    return names.some((name) => name !== undefined && this.#named('release', name.replace(/:.*/, '')).length > 0);
  }

  #named(kind: string, name: string): Definition[] {
    return this.#byName.get(`${kind}/${name}`) ?? [];
  }
}

function best(candidates: Definition[], score: (candidate: Definition) => number): Definition[] {
  const scores = candidates.map(score);
  const top = scores.reduce((a, b) => Math.max(a, b), 1);
  return candidates.filter((_, index) => scores[index] === top);
}

/** A finding's `data`, which tells `cpr ops fix` where to edit. */
export function placeOf(matches: Definition[] = []): Record<string, string> {
  const [one] = matches;
  if (!one) return {};
  if (matches.length > 1) return { candidates: matches.map(({ repo, path }) => `${repo}:${path}`).join(', ') };
  return { repo: one.repo, path: one.path, kind: one.kind, name: one.name, group: one.group ?? '' };
}
