import type { Action, ActionReply } from '#api';

export type Outcome = { ok: boolean; message: string; next_step?: string; needsToken?: boolean };

export async function post(path: 'action' | 'login', body: Action | { token: string }): Promise<Outcome> {
  try {
    const response = await fetch(`api/${path}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    const reply = (await response.json()) as ActionReply;
    return reply.ok ? reply : { ok: false, ...reply.error, needsToken: response.status === 401 };
  } catch {
    return {
      ok: false,
      message: 'No answer came from the web service, so the outcome is unknown.',
      next_step: 'Look at `cpr events` before you try again.',
    };
  }
}
