import * as z from 'zod';
import type { Container, Parts } from '../schema.ts';
import { withoutLogin, type Shell } from './shell.ts';

/** Keeps one answer far below the most that is read from a program. */
const IDS_AT_ONCE = 50;
const COMPOSE = 'com.docker.compose';

const given = z
  .string()
  .nullish()
  .transform((value) => value || undefined);
const strings = z.record(z.string(), z.string()).nullish();

const inspectSchema = z.object({
  Name: z.string(),
  State: z.object({
    Status: z.string(),
    ExitCode: z.int().optional(),
    OOMKilled: z.boolean().optional(),
    Health: z.object({ Status: given }).nullish(),
  }),
  Config: z.object({ Image: z.string(), Env: z.array(z.string()).nullish(), Labels: strings }),
  HostConfig: z.object({
    NetworkMode: given,
    RestartPolicy: z.object({ Name: given }).nullish(),
    LogConfig: z.object({ Type: given, Config: strings }).nullish(),
  }),
  Mounts: z.array(z.object({ Source: given, Destination: z.string() })).nullish(),
  NetworkSettings: z.object({
    Networks: z.record(z.string(), z.unknown()).nullish(),
    Ports: z.record(z.string(), z.array(z.object({ HostIp: z.string(), HostPort: z.string() })).nullable()).nullish(),
  }),
});

/** Only the fields named here leave the host: variables, arguments, labels and log options hold secrets. */
export function containerFrom(inspected: unknown): Container {
  const { Name, State, Config, HostConfig, Mounts, NetworkSettings } = inspectSchema.parse(inspected);
  const label = (name: string): string | undefined => Config.Labels?.[name] || undefined;
  const project = label(`${COMPOSE}.project`);
  return {
    name: Name.replace(/^\//, ''),
    image: Config.Image,
    version: label('org.opencontainers.image.version'),
    state: State.Status,
    health: State.Health?.Status,
    exit_code: State.ExitCode,
    was_oom_killed: State.OOMKilled,
    restart_policy: HostConfig.RestartPolicy?.Name,
    timezone: Config.Env?.findLast((entry) => entry.startsWith('TZ='))?.slice('TZ='.length) || undefined,
    log_driver: HostConfig.LogConfig?.Type,
    log_max_size: HostConfig.LogConfig?.Config?.['max-size'] || undefined,
    network_mode: HostConfig.NetworkMode,
    networks: Object.keys(NetworkSettings.Networks ?? {}),
    ports: Object.entries(NetworkSettings.Ports ?? {}).flatMap(([inside, bindings]) => {
      const [port, protocol = 'tcp'] = inside.split('/');
      return (bindings ?? []).map(({ HostIp, HostPort }) => ({
        port: Number(port),
        protocol,
        host_address: HostIp,
        host_port: Number(HostPort),
      }));
    }),
    mounts: (Mounts ?? []).map(({ Source = '', Destination }) => ({ source: Source, destination: Destination })),
    compose: project
      ? {
          project,
          service: label(`${COMPOSE}.service`),
          working_dir: label(`${COMPOSE}.project.working_dir`),
          config_files: label(`${COMPOSE}.project.config_files`)?.split(',').map(withoutLogin) ?? [],
        }
      : undefined,
  };
}

async function inspectAll(shell: Shell): Promise<Container[]> {
  const ids = (await shell.output('docker', 'ps', '-aq', '--no-trunc')).split(/\s+/).filter(Boolean);
  const containers: Container[] = [];
  for (let start = 0; start < ids.length; start += IDS_AT_ONCE) {
    const batch = ids.slice(start, start + IDS_AT_ONCE);
    const inspected: unknown = JSON.parse(await shell.output('docker', 'inspect', '--type', 'container', ...batch));
    containers.push(...z.array(z.unknown()).parse(inspected).map(containerFrom));
  }
  return containers;
}

export async function collectContainers(shell: Shell): Promise<Container[] | undefined> {
  // A container that goes between the two commands fails the second.
  return shell.has('docker') ? inspectAll(shell).catch(() => inspectAll(shell)) : undefined;
}

export async function collectDocker(shell: Shell): Promise<Parts['docker'] | undefined> {
  if (!shell.has('docker')) return undefined;
  const printed: unknown = JSON.parse(await shell.output('docker', 'info', '--format', '{{json .}}'));
  const info = z.object({ ServerVersion: z.string().min(1), LoggingDriver: given }).parse(printed);
  return { version: info.ServerVersion, log_driver: info.LoggingDriver };
}
