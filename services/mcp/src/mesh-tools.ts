import { ROUTES, VERDICTS } from '@agent-cpr/client';
import { commands, GATEWAY_STATES } from '@agent-cpr/protocol';
import * as z from 'zod';
import { agentArgument, viaArgument, type Tool } from './tool.ts';

export const fleetTool: Tool = {
  name: 'fleet',
  description:
    "List every agent with its gateway's state, trouble first, including those that should be there and are silent. Start here. Changes nothing.",
  hints: { readOnlyHint: true, destructiveHint: false, idempotentHint: true },
  input: z.strictObject({}),
  output: {
    agents: z.array(
      z.object({ agent: z.string(), state: z.string(), ok: z.boolean(), problem: z.string().nullable() }),
    ),
  },
  run: async (_, { client, timeoutMs }) => ({ value: await client.fleet({ timeoutMs }), isError: false }),
};

const recoverInput = z.strictObject({
  agent: agentArgument,
  confirm: z.boolean().optional().describe('Make the repairs. Without it, the result says what would be done.'),
  session: commands['kill-session'].params.shape.session_id.optional().describe('A session to back up and remove.'),
  via: viaArgument.describe('Use only this route. By default each one that the config has is tried.'),
});

export const recoverTool: Tool<typeof recoverInput> = {
  name: 'recover',
  description:
    'Diagnose and repair one agent, over NATS or else locally, by SSH or by kubectl. It restarts a dead or unresponsive gateway, removes a session that is named or plainly keeps it down, and verifies the result. It leaves a healthy, stopped or held gateway alone, and changes nothing without confirm. Prefer it to restart-gateway and kill-session.',
  hints: { readOnlyHint: false, destructiveHint: true, idempotentHint: false },
  input: recoverInput,
  output: {
    agent: z.string(),
    verdict: z.enum(VERDICTS),
    state: z.enum(GATEWAY_STATES).nullable(),
    via: z.enum(ROUTES).nullable(),
    message: z.string(),
    next_step: z.string(),
    steps: z.array(
      z.object({ step: z.string(), outcome: z.string(), summary: z.string(), evidence: z.array(z.string()) }),
    ),
  },
  async run({ agent, ...options }, { client, timeoutMs, signal, tell }) {
    const recovery = await client.recover(agent, {
      ...options,
      timeoutMs,
      signal,
      onStep: ({ step, via, summary }) => tell(`${step} via ${via}: ${summary}`),
    });
    return { value: recovery, isError: recovery.verdict === 'needs_person' || recovery.verdict === 'unreachable' };
  },
};
