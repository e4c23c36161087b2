import { createHash, randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { bridgeMesh } from '../../support/bridge.ts';
import { freePort } from '../../support/scratch.ts';

export const TOKENS = { ann: 'FAKESECRET-token-of-ann', bob: 'FAKESECRET-token-of-bob' };
export const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const AGENT = fileURLToPath(new URL('agent.mjs', import.meta.url));

/** The params of a send, in each dialect. */
export const v1 = (text: string, more = {}, configuration?: object) => ({
  message: { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }], ...more },
  configuration,
});
export const v03 = (text: string, more = {}, configuration?: object) => ({
  message: { kind: 'message', messageId: randomUUID(), role: 'user', parts: [{ kind: 'text', text }], ...more },
  configuration,
});
export const legacy = (id: string, text: string) => ({
  id,
  message: { role: 'user', parts: [{ type: 'text', text }] },
});

export async function eventsOf(response: Response) {
  const lines = (await response.text()).split('\n').filter((line) => line.startsWith('data: '));
  return lines.map((line) => JSON.parse(line.slice(6)).result);
}

/** A real bridge with the scripted agent, and two callers. Bob's token is hashed in the config. */
export async function endpoint(settings = {}, config = {}) {
  const mesh = await bridgeMesh({ config });
  const all = {
    port: await freePort(),
    backend: { command: [process.execPath, AGENT], json: true },
    callers: { ann: { token: TOKENS.ann }, bob: { token: `sha256:${sha256(TOKENS.bob)}` } },
    ...settings,
  };
  let bridge = await mesh.startBridge('clomp', all);
  const { url, user } = bridge;
  const restart = async (meanwhile = () => {}) => {
    await bridge.kill();
    meanwhile();
    bridge = await mesh.startBridge('clomp', all, { user });
  };
  const post = (body: unknown, headers = {}) =>
    fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', authorization: `Bearer ${TOKENS.ann}`, ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
  const open = (method: string, params: object, token = TOKENS.ann) =>
    post({ jsonrpc: '2.0', id: randomUUID(), method, params }, { authorization: `Bearer ${token}` });
  const rpc = async (method: string, params: object, token?: string) =>
    JSON.parse(await (await open(method, params, token)).text());
  const codeOf = async (method: string, params: object) => (await rpc(method, params)).error?.code;
  return { mesh, url, user, restart, post, open, rpc, codeOf };
}
