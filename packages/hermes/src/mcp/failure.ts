import type { McpCheck } from '@agent-cpr/protocol';

export type FailureKind = NonNullable<McpCheck['failure']>;

/** Why one server's check failed. The message is not yet redacted. */
export class McpFailure extends Error {
  readonly kind: FailureKind;
  readonly nextStep: string;

  constructor(kind: FailureKind, message: string, nextStep: string) {
    super(message);
    this.kind = kind;
    this.nextStep = nextStep;
  }
}

export const misconfigured = (name: string, key: string, wanted: string): McpFailure =>
  new McpFailure(
    'config',
    `Its ${key} is not ${wanted}, so Hermes cannot use it.`,
    `Correct mcp_servers.${name}.${key} in config.yaml.`,
  );
