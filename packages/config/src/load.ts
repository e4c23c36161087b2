import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { readText } from '@agent-cpr/files';
import { MeshError, requireAgentName } from '@agent-cpr/protocol';
import type * as z from 'zod';
import { oneBlock } from './fields.ts';
import { gatewaySettingsFrom } from './gateway-settings.ts';
import { ORCHESTRATOR_DEFAULTS, WORKER_DEFAULTS } from './job-services.ts';
import { loginsFrom } from './logins.ts';
import { pathsFor, type Variables } from './paths.ts';
import { defaultGateway, fileSchema, type FileConfig } from './schema.ts';
import { deliveryFrom } from './targets.ts';
import type { Config, ConfigFlags, NatsSettings, WatchSettings } from './types.ts';

const FILE_BYTES_MAX = 256 * 1024;
const GRACE_PER_FAILURE_WINDOW = 8;
const SECRET_VARIABLE = /TOKEN|SECRET|PASS|KEY|AUTH|HOOK/i;

/** Reads the config file, if there is one, and applies the environment and the flags over it. `select` picks the text to read. */
export async function loadConfig(
  flags: ConfigFlags = {},
  processEnv: Variables = process.env,
  select: (source: string) => string = (whole) => whole,
): Promise<Config> {
  const paths = pathsFor(processEnv, flags.config);
  const folder = dirname(paths.configFile);
  const [source, dotenv] = await Promise.all([readConfigFile(paths.configFile), readConfigFile(join(folder, '.env'))]);
  if (source === undefined && flags.config)
    throw new MeshError('config', `There is no config file at ${paths.configFile}.`, {
      nextStep: 'Check the path after --config.',
    });

  // A unit has none of the shell's variables, so ${VAR} is also looked up in a .env file beside the config.
  const saved = source === undefined ? {} : await variablesIn(dotenv);
  const { value: file, substituted } =
    source === undefined
      ? { value: fileSchema.parse({}), substituted: {} }
      : (await import('./yaml-file.ts')).parseYamlFile(paths.configFile, select(source), fileSchema, {
          ...saved,
          ...processEnv,
        });

  const name = requireAgentName(flags.name ?? file.name ?? accountName());
  const { nats, operator, allow } = await loginsFrom({ file, name, paths, flags, env: processEnv });
  const delivery = deliveryFrom(file, folder, processEnv);
  return {
    name,
    paths,
    hasFile: source !== undefined,
    nats,
    operator,
    gateway: gatewaySettingsFrom(file.gateway ?? defaultGateway(), folder, flags, processEnv),
    namesGateway: file.gateway !== undefined || flags.hermesHome !== undefined,
    watch: watchFrom(file.watch),
    allow,
    peers: file.peers,
    messages: file.messages,
    orchestrator: file.orchestrator ?? ORCHESTRATOR_DEFAULTS,
    worker: file.worker ?? WORKER_DEFAULTS,
    namesOrchestrator: file.orchestrator !== undefined,
    namesWorker: file.worker !== undefined,
    namesBridge: 'bridge' in file,
    namesWeb: 'web' in file,
    budget: file.budget,
    ...delivery,
    secrets: [
      ...secretsOfBlocks(file, nats),
      ...delivery.secrets,
      ...(Object.keys(saved).length > 0 ? (await import('@agent-cpr/redact')).secretsInVariables(saved) : []),
      ...Object.entries(substituted).flatMap(([name, value]) => (SECRET_VARIABLE.test(name) ? value : [])),
    ],
  };
}

/** Checks a block that `loadConfig` takes as it comes. Undefined when the file does not have it. */
export async function loadSection<Value>(
  { configFile }: Config['paths'],
  key: string,
  schema: z.ZodType<Value>,
  { env, manual }: { env: Variables; manual: string },
): Promise<Value | undefined> {
  const [source, dotenv] = await Promise.all([configFile, join(dirname(configFile), '.env')].map(readConfigFile));
  if (source === undefined) return undefined;
  const saved = await variablesIn(dotenv);
  const { parseYamlFile } = await import('./yaml-file.ts');
  return parseYamlFile(configFile, source, oneBlock(key, schema), { ...saved, ...env }, { manual }).value;
}

async function variablesIn(dotenv: string | undefined): Promise<Record<string, string>> {
  // The default parser takes quadratic time over blank lines.
  return dotenv === undefined ? {} : (await import('dotenv')).parse(dotenv, { fast: true });
}

function secretsOfBlocks(file: FileConfig, nats: NatsSettings): string[] {
  const logins = [nats, file.operator, file.orchestrator].flatMap((login) => [login?.password, login?.token]);
  const known = [...logins, nats.seed, file.gateway?.telegram_queue?.token].filter((secret) => secret !== undefined);
  return [...known, ...tokensIn(file.bridge), ...tokensIn(file.web)];
}

/** The secrets of a block whose shape has not been checked. */
function tokensIn(block: unknown, depthLeft: number = 4): string[] {
  if (typeof block !== 'object' || block === null || depthLeft === 0) return [];
  return Object.entries(block).flatMap(([key, value]) =>
    typeof value === 'string' && /(token|secret|key)\s*$/i.test(key) ? value : tokensIn(value, depthLeft - 1),
  );
}

async function readConfigFile(path: string): Promise<string | undefined> {
  try {
    return (await readText(path, FILE_BYTES_MAX))?.text;
  } catch (error) {
    throw error instanceof MeshError ? new MeshError('config', error.message, { nextStep: error.nextStep }) : error;
  }
}

function accountName(): string {
  try {
    return userInfo().username.replace(/[^\w-]/g, '-');
  } catch {
    // A container may run under an id that has no account.
    return 'agent';
  }
}

function watchFrom({ every, per, grace, long_turn, reboot_grace, ...same }: FileConfig['watch']): WatchSettings {
  // A host needs longer to come back from a crash than a gateway needs to fail its checks.
  const graceMs = grace ?? GRACE_PER_FAILURE_WINDOW * every * same.failures;
  return { ...same, everyMs: every, perMs: per, graceMs, longTurnMs: long_turn, rebootGraceMs: reboot_grace };
}
