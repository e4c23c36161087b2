import * as z from 'zod';

// The fields that are read. Parsing drops all others, page by page.

const word = z.string().nullish();
const count = z.number().default(0);
const many = <Item>(item: z.ZodType<Item>): z.ZodDefault<z.ZodArray<z.ZodType<Item>>> => z.array(item).default([]);

/** These say what deployed an object. Other annotations can hold a whole manifest, with its env values. */
const ORIGIN_KEYS =
  /^(app\.kubernetes\.io\/(managed-by|instance|name|version)|helm\.sh\/chart|meta\.helm\.sh\/release-name(space)?|argocd\.argoproj\.io\/(instance|tracking-id)|(kustomize|helm)\.toolkit\.fluxcd\.io\/name(space)?|objectset\.rio\.cattle\.io\/owner-name)$/;
const originLabels = z
  .record(z.string(), z.string())
  .nullish()
  .transform((all) => Object.fromEntries(Object.entries(all ?? {}).filter(([key]) => ORIGIN_KEYS.test(key))));

export const ownersSchema = many(
  z.object({ apiVersion: word, kind: z.string(), name: z.string(), controller: z.boolean().nullish() }),
);

const metadata = z.object({
  name: z.string(),
  namespace: z.string().default(''),
  creationTimestamp: word,
  deletionTimestamp: word,
  ownerReferences: ownersSchema,
});
const conditions = many(z.object({ type: z.string(), status: z.string(), reason: word, lastTransitionTime: word }));

export const namedSchema = z.object({ metadata });
export type Named = z.output<typeof namedSchema>;

export const nodeSchema = z.object({
  metadata,
  spec: z.object({ unschedulable: z.boolean().optional() }).prefault({}),
  status: z
    .object({
      conditions,
      addresses: many(z.object({ address: z.string() })),
      nodeInfo: z
        .object({ kubeletVersion: word, osImage: word, kernelVersion: word, containerRuntimeVersion: word })
        .prefault({}),
    })
    .prefault({}),
});
export type NodeObject = z.output<typeof nodeSchema>;

const container = z
  .object({
    name: z.string(),
    image: z.string().default(''),
    env: many(z.object({ name: z.string(), value: word, valueFrom: z.unknown().optional() })),
    envFrom: many(z.unknown()),
    volumeMounts: many(z.object({ mountPath: z.string() })),
  })
  .transform(({ name, image, env, envFrom, volumeMounts }) => {
    const zone = env.findLast((variable) => variable.name === 'TZ');
    return {
      name,
      image,
      timeZone: zone?.value || undefined,
      mayInheritTimeZone: zone ? Boolean(zone.valueFrom) : envFrom.length > 0,
      mountsLocaltime: volumeMounts.some(({ mountPath }) => mountPath === '/etc/localtime'),
    };
  });

const podSpec = z.object({
  containers: many(container),
  initContainers: many(container),
  volumes: many(z.object({ persistentVolumeClaim: z.object({ claimName: z.string() }).optional() })),
});
const template = z.object({ spec: podSpec });
const labelled = metadata.extend({ labels: originLabels, annotations: originLabels });

/** A Deployment, StatefulSet, DaemonSet, Job or CronJob. */
export const controllerSchema = z.object({
  metadata: labelled,
  spec: z.object({
    replicas: count,
    suspend: z.boolean().optional(),
    template: template.optional(),
    jobTemplate: z.object({ spec: z.object({ template }) }).optional(),
  }),
  status: z
    .object({
      conditions,
      readyReplicas: count,
      desiredNumberScheduled: count,
      numberReady: count,
      lastScheduleTime: word,
      lastSuccessfulTime: word,
    })
    .prefault({}),
});
export type Controller = z.output<typeof controllerSchema>;

const ended = z.object({ reason: word, finishedAt: word }).optional();
const containerStatus = z.object({
  name: z.string(),
  ready: z.boolean().default(false),
  restartCount: count,
  state: z.object({ waiting: z.object({ reason: word }).optional(), terminated: ended }).prefault({}),
  lastState: z.object({ terminated: ended }).prefault({}),
});

export const podSchema = z.object({
  metadata: labelled,
  spec: podSpec,
  status: z
    .object({
      phase: word,
      reason: word,
      conditions,
      containerStatuses: many(containerStatus),
      initContainerStatuses: many(containerStatus),
    })
    .prefault({}),
});
export type Pod = z.output<typeof podSchema>;

export const claimSchema = z.object({ metadata, status: z.object({ phase: word }).prefault({}) });
export type Claim = z.output<typeof claimSchema>;

export const eventSchema = z.object({
  metadata,
  involvedObject: z.object({
    kind: z.string().default('Object'),
    namespace: z.string().default(''),
    name: z.string().default(''),
  }),
  reason: word,
  count: z.number().nullish(),
  series: z.object({ count: z.number().nullish(), lastObservedTime: word }).nullish(),
  lastTimestamp: word,
  eventTime: word,
});
export type WarningEvent = z.output<typeof eventSchema>;
