// Spawns a script from timers in its own process, with no store, claim or record. It answers when all have exited.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

async function runEach(slots, [program, ...args]) {
  for (const slotMs of slots) {
    while (Date.now() < slotMs) await sleep(slotMs - Date.now());
    const env = { ...process.env, LANG: 'C.UTF-8', CPR_SLOT: new Date(slotMs).toISOString() };
    const [status] = await once(spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'] }), 'close');
    if (status !== 0) throw new Error(`The script exited with ${status}.`);
  }
}

createServer(async (request, response) => {
  const { command, slotsMs, atOnce } = await json(request);
  const slots = slotsMs.values();
  await Promise.all(Array.from({ length: atOnce }, () => runEach(slots, command)));
  response.end();
}).listen(Number(process.argv[2]), '127.0.0.1');
