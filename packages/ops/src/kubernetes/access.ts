import { explain, MeshError } from '@agent-cpr/protocol';
import * as z from 'zod';
import type { Collected, Found, OpsContext } from '../core/types.ts';
import { listAll, openApi } from './list.ts';
import { clusterSettings } from './login.ts';
import { namedSchema } from './objects.ts';
import { send, valueOf, type Api } from './request.ts';
import { EXCESSES, excessesOf, FORBIDDEN, MUST_BE_ALLOWED, type Excess, type Question } from './rights.ts';

const REVIEWS = '/apis/authorization.k8s.io/v1';
const EVERYWHERE = '';

const words = z.array(z.string()).default([]);
const accessSchema = z.object({ status: z.object({ allowed: z.boolean() }) });
const rulesSchema = z.object({
  status: z.object({
    incomplete: z.boolean(),
    resourceRules: z.array(z.object({ verbs: words, apiGroups: words, resources: words })).nullable(),
  }),
});

/** Asks the server what the account may do. Nothing forbidden is tried, and no namespace is ignored. */
export async function checkAccess(context: OpsContext): Promise<Collected> {
  const api = await openApi(context);
  const account = `Account in ${clusterSettings(context.settings).name}`;
  const finding = (excess: Excess, namespace: string): Found => ({
    rule: `can-${excess === 'secrets' ? 'read-secrets' : excess}`,
    subject: account,
    key: namespace,
    scope: namespace === EVERYWHERE ? undefined : 'namespaces',
    severity: 'critical',
    message: `It may ${EXCESSES[excess]} in ${namespace ? `namespace ${namespace}` : 'every namespace'}. Remove the binding that grants this.`,
  });

  const everywhere = await askEach(api, EVERYWHERE);
  const found = [...everywhere].map((excess) => finding(excess, EVERYWHERE));
  try {
    if (!(await isAllowed(api, MUST_BE_ALLOWED, EVERYWHERE)))
      throw new MeshError('failed', 'The account may not even list pods, so its refusals prove nothing.', {
        nextStep: 'Apply examples/kubernetes-reader.yaml.',
      });
    // A question about all namespaces gets "no" while a RoleBinding grants the right in one.
    for (const { metadata } of await listAll(context, '/api/v1/namespaces', namedSchema))
      for (const excess of await excessesIn(api, metadata.name))
        if (!everywhere.has(excess)) found.push(finding(excess, metadata.name));
    return { found };
  } catch (error) {
    return { found, failures: [{ scope: 'namespaces', message: explain(error) }] };
  }
}

async function excessesIn(api: Api, namespace: string): Promise<Set<Excess>> {
  const { status } = valueOf(
    await send(api, `${REVIEWS}/selfsubjectrulesreviews`, { spec: { namespace } }),
    rulesSchema,
  );
  const listed = (status.resourceRules ?? []).flatMap(excessesOf);
  // A webhook authorizer answers questions, but cannot list its rules.
  return new Set([...listed, ...(status.incomplete ? await askEach(api, namespace) : [])]);
}

async function askEach(api: Api, namespace: string): Promise<Set<Excess>> {
  const excesses = new Set<Excess>();
  for (const { excess, ...question } of FORBIDDEN)
    if (!excesses.has(excess) && (await isAllowed(api, question, namespace))) excesses.add(excess);
  return excesses;
}

async function isAllowed(api: Api, question: Question, namespace: string): Promise<boolean> {
  const spec = { resourceAttributes: { ...question, namespace } };
  return valueOf(await send(api, `${REVIEWS}/selfsubjectaccessreviews`, { spec }), accessSchema).status.allowed;
}
