import { createHmac } from 'node:crypto';
import { StreamResponse } from '@a2a-js/sdk';
import { V03PushNotificationSerializer } from '@a2a-js/sdk/compat/v0_3/server';
import type { Task } from '@agent-cpr/calls';
import { legacyTask } from '../legacy-views.ts';
import { wireTask } from '../views.ts';
import type { Hook } from './store.ts';

/** Each holds the whole task, so a receiver that missed one has lost nothing. */
function bodyOf(task: Task, { dialect }: Hook): string {
  if (dialect === 'legacy') return JSON.stringify(legacyTask(task));
  const event: StreamResponse = { payload: { $case: 'task', value: wireTask(task) } };
  if (dialect === '0.3') return new V03PushNotificationSerializer().serialize(event).body;
  return JSON.stringify(StreamResponse.toJSON(event));
}

export function notification(
  task: Task,
  hook: Hook,
  signing: { key: string | undefined; nowMs: number },
): { body: string; headers: Record<string, string> } {
  const body = bodyOf(task, hook);
  const timestamp = String(Math.floor(signing.nowMs / 1000));
  const headers: Record<string, string> = {
    'content-type': hook.dialect === '1.0' ? 'application/a2a+json' : 'application/json',
    'idempotency-key': `${task.task}-${task.version}`,
    'x-a2a-timestamp': timestamp,
  };
  const key = signing.key ?? hook.token;
  if (key)
    headers['x-a2a-signature'] = `sha256=${createHmac('sha256', key).update(`${timestamp}.${body}`).digest('hex')}`;
  if (hook.token) headers['x-a2a-notification-token'] = hook.token;
  if (hook.scheme && hook.credentials) headers.authorization = `${hook.scheme} ${hook.credentials}`;
  return { body, headers };
}
