import { request } from 'node:http';
import { ownProgram } from '@agent-cpr/proc';
import type { TestContext } from 'vitest';
import type { Account } from '../support/processes.ts';
import { needProgram } from '../support/programs.ts';

export const TOKEN = 'FAKESECRET-web-token-0123456789';

export const needPromtool = (context: TestContext) => process.env.PROMTOOL || needProgram(context, 'promtool');

/** Unlike fetch, this sends the Host that it is given. With a body it posts JSON. */
export function ask(url: string, path: string, headers: Record<string, string> = {}, body?: object) {
  return new Promise<{ status?: number; text: string; headers: Record<string, unknown> }>((resolve, reject) => {
    const post = body && { method: 'POST', headers: { 'content-type': 'application/json', ...headers } };
    request(url, { path, headers, ...post }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      resolve({ status: response.statusCode, text, headers: response.headers });
    })
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
}

export async function serveWeb(user: Account, ...flags: string[]) {
  const web = user.start([...ownProgram('cpr'), 'serve', 'web', '--port', '0', ...flags]);
  await web.printed('The page is at');
  const url = /The page is at ([^"]+)/.exec(web.output.stderr)![1];
  return { ...web, url, ask: ask.bind(null, url) };
}
