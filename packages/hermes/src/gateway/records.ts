import { join } from 'node:path';
import { readText } from '@agent-cpr/files';
import { isRecord, messageOf, parseJson, shortened } from '@agent-cpr/protocol';

const RECORD_BYTES_MAX = 256 * 1024;
const PLATFORMS_MAX = 64;
const TEXT_CHARS_MAX = 1000;
/** The most that Linux gives out. */
const PID_MAX = 2 ** 22;

/** A file's claim that some process is the gateway. */
export interface PidClaim {
  file: string;
  pid: number;
  startTicks: number | undefined;
  writtenMs: number;
  ownerUid?: number;
}

export interface PlatformRecord {
  state: string;
  error: string | undefined;
  updatedMs: number | undefined;
}

/** What the gateway last said about itself. It stays behind after a crash, so it proves nothing alone. */
export interface StateRecord {
  claim: PidClaim | undefined;
  state: string | undefined;
  exitReason: string | undefined;
  restartRequested: boolean;
  activeTurns: number;
  platforms: Record<string, PlatformRecord>;
}

export interface GatewayRecords {
  pid: PidClaim | undefined;
  state: StateRecord | undefined;
  /** Why a file that exists could not be used. */
  problems: string[];
}

const textOf = (value: unknown): string | undefined =>
  typeof value === 'string' && value ? shortened(value, TEXT_CHARS_MAX) : undefined;

/** Reads a pid file's content: a bare number, or JSON with `pid` and perhaps `start_time`. */
export function parsePidClaim(content: unknown, file: string, writtenMs: number): PidClaim | undefined {
  const { pid, start_time: start } = isRecord(content) ? content : { pid: content, start_time: undefined };
  if (typeof pid !== 'number' || !Number.isInteger(pid) || pid < 1 || pid > PID_MAX) return undefined;
  return { file, pid, startTicks: typeof start === 'number' && Number.isInteger(start) ? start : undefined, writtenMs };
}

function parseState(content: unknown, file: string, writtenMs: number): StateRecord | undefined {
  if (!isRecord(content)) return undefined;
  const platforms = Object.entries(isRecord(content.platforms) ? content.platforms : {}).slice(0, PLATFORMS_MAX);
  return {
    claim: parsePidClaim(content, file, writtenMs),
    state: textOf(content.gateway_state),
    exitReason: textOf(content.exit_reason),
    restartRequested: content.restart_requested === true,
    activeTurns: Number.isSafeInteger(content.active_agents) ? Number(content.active_agents) : 0,
    platforms: Object.fromEntries(
      platforms.map(([name, entry]) => [shortened(name, TEXT_CHARS_MAX), parsePlatform(isRecord(entry) ? entry : {})]),
    ),
  };
}

function parsePlatform(entry: Record<string, unknown>): PlatformRecord {
  return {
    state: textOf(entry.state) ?? 'unknown',
    error: textOf(entry.error_message) ?? textOf(entry.error_code),
    updatedMs: Date.parse(textOf(entry.updated_at) ?? '') || undefined,
  };
}

export async function readGatewayRecords(home: string): Promise<GatewayRecords> {
  const problems: string[] = [];
  const read = async <T>(
    name: string,
    parse: (content: unknown, file: string, writtenMs: number) => T,
  ): Promise<T | undefined> => {
    try {
      const file = await readText(join(home, name), RECORD_BYTES_MAX);
      const record = file && parse(parseJson(file.text), name, file.modifiedMs);
      if (file && !record) problems.push(`${name} is damaged, and is ignored.`);
      return record;
    } catch (error) {
      problems.push(messageOf(error));
      return undefined;
    }
  };
  return {
    pid: await read('gateway.pid', parsePidClaim),
    state: await read('gateway_state.json', parseState),
    problems,
  };
}

/**
 * The state of each platform in a gateway that started at `startedMs`. Entries survive restarts, and
 * a platform that failed to load gets none, so the file is held against the config.
 */
export function currentPlatforms(
  recorded: Record<string, PlatformRecord>,
  enabled: readonly string[],
  startedMs: number,
): Record<string, PlatformRecord> {
  const CLOCK_SLACK_MS = 100;
  const current = Object.entries(recorded).filter(
    ([, { updatedMs }]) => (updatedMs ?? Infinity) >= startedMs - CLOCK_SLACK_MS,
  );
  const missing = enabled.map(
    (name) => [name, { state: 'not_loaded', error: undefined, updatedMs: undefined }] as const,
  );
  return Object.fromEntries<PlatformRecord>([...missing, ...current]);
}
