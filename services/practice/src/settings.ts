import { join } from 'node:path';
import { readText } from '@agent-cpr/files';
import { isRecord, MeshError } from '@agent-cpr/protocol';
import { parse } from 'yaml';
import * as z from 'zod';

const CONFIG_BYTES_MAX = 1024 * 1024;
const DEFAULT_API_PORT = 8642;

const milliseconds = z.number().min(0).max(86_400_000);

/** The `practice:` block of config.yaml. */
const faultsSchema = z.strictObject({
  version: z.coerce
    .string()
    .pipe(z.enum(['0.11', '0.17']))
    .default('0.17'),
  /** As from Hermes 0.18 on. */
  health_needs_key: z.boolean().default(false),
  start_delay_ms: milliseconds.default(50),
  drain_ms: milliseconds.default(0),
  ignore_sigterm: z.boolean().default(false),
  exit_at_start: z.boolean().default(false),
  /** Counted from when the state file says `running`. */
  exit_after_ms: milliseconds.optional(),
  /** What either of the two exits writes to the log. */
  exit_message: z.string().default('Gateway crashed: a practice fault'),
  /** Enabled platforms whose library is missing. */
  failed_platforms: z.array(z.string()).default([]),
  /** Every start crashes while state.db holds this session. */
  crash_on_session: z.string().optional(),
});

export type Faults = z.output<typeof faultsSchema>;
export type HermesVersion = Faults['version'];

export interface Settings {
  faults: Faults;
  platforms: string[];
  apiPort: number;
  apiKey: string | undefined;
  isConfigBroken: boolean;
}

const recordOf = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});

export async function readSettings(home: string): Promise<Settings> {
  const file = join(home, 'config.yaml');
  const config = parseConfig((await readText(file, CONFIG_BYTES_MAX))?.text ?? '');
  const faults = faultsSchema.safeParse(config?.practice ?? {});
  if (!faults.success)
    throw new MeshError('config', `The practice block in ${file} is wrong:\n${z.prettifyError(faults.error)}`, {
      nextStep: `Its keys are ${Object.keys(faultsSchema.shape).join(', ')}.`,
    });
  const platforms = recordOf(config?.platforms);
  const api = recordOf(recordOf(platforms.api_server).extra);
  return {
    faults: faults.data,
    platforms: Object.keys(platforms).filter((name) => recordOf(platforms[name]).enabled === true),
    apiPort: Number(api.port ?? DEFAULT_API_PORT),
    apiKey: typeof api.key === 'string' ? api.key : undefined,
    isConfigBroken: config === undefined,
  };
}

/** Like Hermes, the gateway goes on with its defaults when the file is broken. */
function parseConfig(text: string): Record<string, unknown> | undefined {
  try {
    return recordOf(parse(text, { version: '1.1', uniqueKeys: false, logLevel: 'error' }));
  } catch {
    return undefined;
  }
}
