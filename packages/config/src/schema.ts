import { COMMAND_NAMES, isCommandName, isName, NAME_RULE, nameSchema, UNPROVEN } from '@agent-cpr/protocol';
import * as z from 'zod';
import {
  commandLine,
  deferred,
  duration,
  httpUrl,
  list,
  login,
  named,
  oneOf,
  section,
  shortFor,
  text,
  wholeNumber,
  yesOrNo,
} from './fields.ts';
import { budgetSchema, orchestratorSchema, workerSchema } from './job-services.ts';
import { messagesSchema } from './messages.ts';
import { peersSchema } from './peers.ts';
import { parseServerUrl, SERVER_RULE } from './server-url.ts';
import { checkAlertNames, deadManSchema, targetsSchema } from './targets.ts';

const name = text.pipe(nameSchema);
const sender = z
  .string()
  .refine((typed) => typed === UNPROVEN || isName(typed), `must be ${UNPROVEN} or a sender's name: ${NAME_RULE}`);

const nats = section({
  servers: list(text.refine((url) => parseServerUrl(url) !== undefined, `must be ${SERVER_RULE}`)).optional(),
  ...login,
  ca: text.optional(),
  cert: text.optional(),
  key: text.optional(),
});

const telegramQueue = deferred(() =>
  section({
    enabled: yesOrNo.default(true),
    token: text.optional(),
    api_url: httpUrl.optional(),
    stuck_for: duration(100).default(120_000),
  }),
);

const gateway = section({
  kind: oneOf(['hermes', 'service']).default('hermes'),
  home: text.optional(),
  bin: text.optional(),
  unit: text.refine((unit) => /^\w[\w:@.\\-]*$/.test(unit), 'must be the name of a systemd unit').optional(),
  start: commandLine.optional(),
  pid_file: text.optional(),
  check: commandLine.optional(),
  log_file: text.optional(),
  health_url: httpUrl.optional(),
  probe: commandLine.optional(),
  heartbeat_file: text.optional(),
  heartbeat_max_age: duration(100).default(180_000),
  telegram_queue: shortFor('enabled', telegramQueue).optional(),
  config_file: text.optional(),
  health_timeout: duration(50).default(2000),
  stop_grace: duration().default(30_000),
  start_timeout: duration(100).default(60_000),
  stable_for: duration().default(2000),
}).superRefine((given, context) => {
  const refuse = (key: string, message: string): void => context.addIssue({ code: 'custom', path: [key], message });
  const isService = given.kind === 'service';
  for (const key of isService ? (['home', 'bin'] as const) : (['start', 'pid_file', 'config_file'] as const))
    if (given[key])
      refuse(key, `belongs to kind: ${isService ? 'hermes' : 'service'}. Set that kind, or remove the key`);
  if (isService && given.telegram_queue?.enabled && !given.telegram_queue.token)
    refuse('telegram_queue', "needs the bot's token for a service");
  if (isService && given.unit && given.start) refuse('start', 'cannot stand beside unit. Keep one');
  if (isService && !given.unit && !(given.start && given.pid_file))
    refuse('kind', 'is service, which needs either unit, or start and pid_file');
});

const watch = section({
  every: duration(10).default(5000),
  failures: wholeNumber(1, 1000).default(3),
  heal: yesOrNo.default(false),
  restarts: wholeNumber(0, 1000).default(3),
  per: duration(100).default(900_000),
  rollback: yesOrNo.default(false),
  long_turn: duration().default(600_000),
  grace: duration(100).optional(),
  reboot_grace: duration().default(600_000),
});

const GRANTS = [...COMMAND_NAMES, 'jobs', 'own-jobs'] as const;

const allowedCommands = list(oneOf(['all', 'recovery', ...GRANTS])).transform((listed) =>
  GRANTS.filter(
    (grant) =>
      listed.includes('all') || listed.includes(grant) || (listed.includes('recovery') && isCommandName(grant)),
  ),
);

export const fileSchema = section({
  name: name.optional(),
  nats: nats.prefault({}),
  operator: section(login).optional(),
  gateway: gateway.optional(),
  watch: watch.prefault({}),
  allow: named(sender, allowedCommands).optional(),
  peers: peersSchema.default({}),
  messages: messagesSchema.optional(),
  targets: targetsSchema.default({}),
  alerts: list(name).default([]),
  dead_man: deadManSchema.optional(),
  orchestrator: orchestratorSchema.optional(),
  worker: workerSchema.optional(),
  budget: budgetSchema.default({}),
  // Checked by the programs that use it, with `loadSection`. A fault in it must not keep the daemon from starting.
  bridge: z.unknown().optional(),
  web: z.unknown().optional(),
}).superRefine(checkAlertNames);

export type FileConfig = z.output<typeof fileSchema>;
export type FileGateway = z.output<typeof gateway>;

export const defaultGateway = (): FileGateway => gateway.parse({});
