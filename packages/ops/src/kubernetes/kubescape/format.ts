import * as z from 'zod';
import { ownersSchema } from '../objects.ts';

// Kubescape's JSON format v2, as far as it is read.

const word = z.string().nullish();
const id = z.string().min(1).max(2000);

// Any other word could stand for a failure, so the scan is refused.
const verdict = z.enum(['passed', 'failed', 'skipped', 'irrelevant', 'excluded', 'ignored', 'error', '']).nullish();

const controlSchema = z.object({
  controlID: z.string().min(1).max(64),
  name: word,
  severity: word,
  status: z.union([verdict, z.object({ status: verdict }).transform(({ status }) => status)]).optional(),
  rules: z.array(z.object({ status: verdict, exception: z.array(z.unknown()).nullish() })).nullish(),
});
export type ControlResult = z.output<typeof controlSchema>;

const objectSchema = z.object({
  metadata: z.object({ generateName: word, ownerReferences: ownersSchema.catch([]) }).nullish(),
});
export type ScannedObject = z.output<typeof objectSchema>;

const summarySchema = z.object({
  name: word,
  status: word,
  statusInfo: z.object({ subStatus: word }).nullish(),
  scoreFactor: z.number().nullish(),
});
export type ControlSummary = z.output<typeof summarySchema>;

const coverageSchema = z.object({
  degraded: z.boolean().nullish(),
  failedGVRPulls: z.array(z.unknown()).nullish(),
  notEvaluatedControls: z
    .array(z.union([z.string(), z.object({ controlID: z.string() }).transform(({ controlID }) => controlID)]))
    .nullish(),
});

export const reportSchema = z.object({
  clusterName: word,
  metadata: z
    .object({
      targetMetadata: z.object({ clusterContextMetadata: z.object({ contextName: word }).nullish() }).nullish(),
    })
    .nullish(),
  summaryDetails: z.object({ controls: z.record(z.string(), summarySchema).nullish() }).nullish(),
  // A coverage note in a shape that is not known still says that there were gaps.
  scanCoverage: coverageSchema.nullish().catch({ degraded: true }),
  resources: z.array(z.object({ resourceID: word, object: objectSchema.nullish().catch(undefined) })).nullish(),
  results: z.array(z.object({ resourceID: id, controls: z.array(controlSchema).nullish() })).nullish(),
});
export type KubescapeReport = z.output<typeof reportSchema>;
