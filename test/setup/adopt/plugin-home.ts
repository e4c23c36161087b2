import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { write } from '../../support/scratch.ts';

export const TOKEN = 'FAKESECRET-a2a-shared-token';

export const exchange = (time: string, question: string) =>
  `## ${time} | task:t-${time}\n\n**← clomp:** ${question}\n\n**→ reply:** It is ${TOKEN}.\n\n---\n`;

/** Leaves a Hermes home as the plugin's installer, `hermes plugins enable a2a` and one exchange would. */
export function installPlugin(home: string, port: number, chat = '424242') {
  write(join(home, 'plugins/a2a/__init__.py'), '');
  write(join(home, 'a2a_conversations/clomp/2026-12-25.md'), exchange('11:00:00', 'How full is the disk?'));
  appendFileSync(join(home, '.env'), `# A2A plugin\nA2A_ENABLED=true\nA2A_PORT=${port}\nA2A_AUTH_TOKEN=${TOKEN}\n`);
  appendFileSync(
    join(home, 'config.yaml'),
    `plugins:
  enabled:   # by hand
  - a2a
webhook:
  extra:
    routes:
      a2a_trigger:
        secret: FAKESECRET-a2a-route
        source: { platform: telegram, chat_type: dm, chat_id: '${chat}' }
a2a:
  agents:
  - { name: friend, url: 'http://127.0.0.1:${port}', auth_token: ${TOKEN} }
`,
  );
}

const STAND_IN = `
const { readFileSync } = require('node:fs');
const read = (name) => readFileSync(__dirname + '/../../' + name, 'utf8');
const card = { protocol: 'a2a', protocolVersion: '0.2.0' };
const task = { status: { state: 'completed' }, artifacts: [{ parts: [{ type: 'text', text: 'The plugin.' }] }] };
if (process.argv.includes('gateway') && !/disabled:.*a2a/.test(read('config.yaml')))
  require('node:http')
    .createServer(({ method }, response) => response.end(JSON.stringify(method === 'GET' ? card : { result: task })))
    .on('error', () => {})
    .listen(Number(/A2A_PORT=(\\d+)/.exec(read('.env'))[1]), '127.0.0.1');
`;

/** Has the practice gateway hold the port in its own process while the plugin is not disabled, as Hermes does. */
export function standInForPlugin(home: string) {
  const script = write(join(home, 'plugins/a2a/stand-in.cjs'), STAND_IN);
  const bin = join(home, 'bin/hermes');
  writeFileSync(bin, readFileSync(bin, 'utf8').replace(/^exec /m, `NODE_OPTIONS='--require ${script}' exec `));
}

/** A request as the plugin's own client makes it. */
export const callerRequest = (text: string) => ({
  jsonrpc: '2.0',
  id: '1',
  method: 'tasks/send',
  params: { id: crypto.randomUUID(), message: { role: 'user', parts: [{ type: 'text', text }] } },
});
