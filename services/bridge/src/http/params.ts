import { TASK_LIMITS } from '@agent-cpr/calls';
import * as z from 'zod';
import { HTTP_LIMITS } from './limits.ts';

// The SDK turns whatever it is given into strings, or trips over it. These shapes cover all three dialects.
const text = z.string().nullish();
const id = z.string().max(HTTP_LIMITS.idChars);
const historyLength = z.int().min(0).nullish();
const ids = z.array(z.string().max(2048)).max(64).nullish();
const metadata = z
  .record(z.string(), z.unknown())
  .refine((value) => JSON.stringify(value).length <= HTTP_LIMITS.metadataBytes, 'Too large')
  .nullish();
const headerValue = z
  .string()
  .regex(/^[ -~]{0,4096}$/, 'Must be at most 4096 printable ASCII characters')
  .nullish();

const part = z
  .object({
    kind: text,
    type: text,
    text,
    raw: text,
    url: text,
    data: z.unknown().optional(),
    filename: text,
    mediaType: text,
    file: z.object({ name: text, mimeType: text, bytes: z.string().optional(), uri: z.string().optional() }).nullish(),
    metadata,
  })
  .refine((given) => {
    const tag = given.kind ?? given.type;
    return (tag !== 'text' && tag !== 'file') || (given[tag] ?? undefined) !== undefined;
  }, 'The part has no content');

const pushConfig = z.object({
  id: id.nullish(),
  url: z.string().max(2048),
  token: headerValue,
  authentication: z
    .object({ scheme: headerValue, schemes: z.array(headerValue).max(8).optional(), credentials: headerValue })
    .nullish(),
});

const send = z.object({
  message: z.object({
    messageId: id.nullish(),
    taskId: id.nullish(),
    contextId: id.nullish(),
    parts: z.array(part).min(1).max(TASK_LIMITS.parts),
    referenceTaskIds: ids,
    extensions: ids,
    metadata,
  }),
  configuration: z
    .object({
      historyLength,
      acceptedOutputModes: ids,
      blocking: z.boolean().nullish(),
      returnImmediately: z.boolean().nullish(),
      pushNotificationConfig: pushConfig.nullish(),
      taskPushNotificationConfig: pushConfig.nullish(),
    })
    .nullish(),
  metadata,
});

export const legacySendSchema = send.extend({
  id: id.nullish(),
  sessionId: id.nullish(),
  pushNotification: pushConfig.nullish(),
});
export const legacyPushSchema = z.object({ id, pushNotificationConfig: pushConfig });
export type LegacyPushConfig = z.infer<typeof pushConfig>;

const ofTask = z.object({ id: id.min(1), historyLength, pushNotificationConfigId: id.nullish(), metadata });
const ofConfigs = z.object({ taskId: id.nullish(), id: id.nullish() });

const SCHEMAS: Record<string, z.ZodType> = {
  'tasks/send': legacySendSchema,
  'tasks/sendSubscribe': legacySendSchema,
  'tasks/pushNotification/set': legacyPushSchema,
  'message/send': send,
  'message/stream': send,
  'tasks/pushNotificationConfig/set': z.object({ taskId: id, pushNotificationConfig: pushConfig }),
  'agent/getAuthenticatedExtendedCard': z.unknown(),
  SendMessage: send,
  SendStreamingMessage: send,
  ListTasks: z.object({
    contextId: z.string().max(256).nullish(),
    pageSize: z.int().min(1).max(100).nullish(),
    pageToken: id.nullish(),
    statusTimestampAfter: z.iso.datetime({ offset: true }).nullish(),
    historyLength,
  }),
  CreateTaskPushNotificationConfig: pushConfig.extend(ofConfigs.shape),
  GetTaskPushNotificationConfig: ofConfigs,
  ListTaskPushNotificationConfigs: ofConfigs,
  DeleteTaskPushNotificationConfig: ofConfigs,
  GetExtendedAgentCard: z.unknown(),
};

export function firstIssue({ issues: [issue] }: z.ZodError): string {
  return `Invalid ${issue?.path.join('.') ?? 'params'}: ${issue?.message ?? 'unknown'}.`;
}

/** The SDK also reads fields that the shapes above pass over, and throws on an object that cannot become a string. */
function hidesToString(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(
    ([key, child]) => key === 'toString' || (key !== 'data' && key !== 'metadata' && hidesToString(child)),
  );
}

export function paramsProblem(method: string, params: Record<string, unknown>): string | undefined {
  const { error } = (SCHEMAS[method] ?? ofTask).safeParse(params);
  if (!error && hidesToString(params)) return 'Invalid params: toString is a key only in data and metadata.';
  return error && firstIssue(error);
}
