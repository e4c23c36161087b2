// The program that both supervisors watch: node service.mjs PORT. SIGUSR2 hangs its event loop.
import { createServer } from 'node:http';

let checks = 0;
createServer((request, response) => {
  if (request.url === '/health') checks++;
  response.end(JSON.stringify({ pid: process.pid, checks }));
}).listen(Number(process.argv[2]), '127.0.0.1');
process.on('SIGTERM', () => process.exit());
process.on('SIGUSR2', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0));
