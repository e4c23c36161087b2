import { join } from 'node:path';
import { ackSchema, OPS_LIMITS, pagesOf, sourceResultSchema, type Ack, type SourceResult } from '@agent-cpr/calls';
import { RecordFile } from '@agent-cpr/files';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import * as z from 'zod';
import type { OpsLine } from './line.ts';

const RESULT_BYTES_MAX = 256 * 1024 * 1024;
const ACKS_BYTES_MAX = 8 * 1024 * 1024;
const STORED_BYTES_MAX = 500 * 1024;

/**
 * Results and acknowledgements, in the orchestrator's store and on this host. The copy here is whole, and keeps
 * findings open and acknowledgements in force while the mesh is away.
 */
export class OpsMemory {
  readonly warnings = new Set<string>();
  readonly #line: OpsLine;
  readonly #folder: string;
  readonly #isDryRun: boolean;
  #isMeshAway = false;

  constructor(line: OpsLine, folder: string, isDryRun: boolean) {
    this.#line = line;
    this.#folder = folder;
    this.#isDryRun = isDryRun;
  }

  async latest(source: string): Promise<SourceResult | undefined> {
    const file = this.#resultFile(source);
    const [own, stored] = await Promise.all([file.read(), this.#ask(() => this.#line.call('findings', { source }))]);
    if (file.problem) this.warnings.add(file.problem);
    const [other] = stored?.results ?? [];
    return other && other.at > (own?.at ?? '') ? other : own;
  }

  async save(result: SourceResult): Promise<void> {
    if (this.#isDryRun) return;
    const file = this.#resultFile(result.source);
    if (!(await file.write(result))) this.warnings.add(file.problem ?? `Cannot write ${file.path}.`);
    let bytes = 0;
    const findings = result.findings
      .slice(0, OPS_LIMITS.findingsStored)
      .filter((finding) => (bytes += Buffer.byteLength(JSON.stringify(finding))) <= STORED_BYTES_MAX);
    await this.#ask(() => this.#line.call('put-findings', { ...result, findings }));
  }

  async acks(): Promise<Ack[]> {
    const file = new RecordFile(
      join(this.#folder, 'acks.json'),
      z.object({ acks: z.array(ackSchema) }),
      ACKS_BYTES_MAX,
    );
    const acks = await this.#ask(async () => {
      const all: Ack[] = [];
      for await (const page of pagesOf((after) => this.#line.call('acks', { after }))) all.push(...page.acks);
      return all;
    });
    if (acks && !this.#isDryRun) await file.write({ acks });
    return acks ?? (await file.read())?.acks ?? [];
  }

  #resultFile(source: string): RecordFile<SourceResult> {
    return new RecordFile(join(this.#folder, 'results', `${source}.json`), sourceResultSchema, RESULT_BYTES_MAX);
  }

  async #ask<Answer>(ask: () => Promise<Answer>): Promise<Answer | undefined> {
    if (this.#isMeshAway) return undefined;
    return ask().catch((error: unknown) => {
      this.#isMeshAway = !(error instanceof MeshError && error.code === 'forbidden');
      this.warnings.add(
        `${messageOf(error)} So this run goes by this host's own record of findings and acknowledgements.`,
      );
      return undefined;
    });
  }
}
