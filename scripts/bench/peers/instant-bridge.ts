// A whole bridge whose agent answers at once. With a file's name, it first writes down each turn there.
import { appendFileSync } from 'node:fs';
import { loadConfig } from '@agent-cpr/config';
import { embedBridge } from '../../../services/bridge/src/embedded.ts';

const [turnsFile] = process.argv.slice(2);
await embedBridge(await loadConfig({ service: 'bridge' }), {
  name: 'instant',
  problem: () => Promise.resolve(undefined),
  run({ text }) {
    if (turnsFile) appendFileSync(turnsFile, `${text}\n`);
    return Promise.resolve({ state: 'completed', answer: `Read: ${text}` });
  },
});
