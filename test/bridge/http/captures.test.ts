import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needSamples } from '../../support/programs.ts';
import { endpoint, eventsOf } from './support.ts';

const FILES = ['legacy-client-call', 'legacy-send', 'v03-send', 'v03-stream', 'v1-send', 'v1-stream', 'v1-errors'];
const EXACT = ['state', 'code', 'kind', 'type', 'reason', 'final', 'index', 'jsonrpc'];

/** The keys and types of a captured answer, and the values that are the protocol's. History is longer here. */
function shapeOf(value: unknown, key = ''): unknown {
  if (key === 'history') return expect.any(Array);
  if (Array.isArray(value)) return value.map((item) => shapeOf(item));
  if (value && typeof value === 'object')
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, shapeOf(inner, name)]));
  if (typeof value === 'string' && /submitted/i.test(value)) return expect.stringMatching(/submitted|working/i);
  return EXACT.includes(key) ? value : expect.any(Object(value).constructor);
}

test('the captured requests get answers of the captured shape', async (context) => {
  const folder = join(needSamples(context), 'a2a');
  const { post } = await endpoint();
  const ids = new Map<string, string>();
  let replayed = 0;
  for (const file of FILES) {
    for (const { name, request, response } of JSON.parse(readFileSync(join(folder, `${file}.json`), 'utf8'))
      .exchanges) {
      if (request.method !== 'POST' || name.startsWith('trap:')) continue;
      const body = JSON.stringify(request.body).replace(/[\da-f-]{36}/g, (id) => ids.get(id) ?? id);
      const reply = await post(body, { 'a2a-version': request.headers['A2A-Version'] ?? '' });
      expect(reply.status).toBe(response.status);
      replayed += 1;
      if (response.events) {
        const captured = response.events.map(({ result }: { result: unknown }) => shapeOf(result));
        const events = await eventsOf(reply);
        expect([events[0], ...events.slice(-2)], name).toMatchObject([captured[0], ...captured.slice(-2)]);
        continue;
      }
      const answer = JSON.parse(await reply.text());
      const [ours, theirs] = [answer, response.body].map(({ result }) => result?.task ?? result);
      // The latest task may still be under way here.
      if (theirs?.tasks) theirs.tasks[0].status.state = ours.tasks[0].status.state;
      expect(answer, `${file}: ${name}`).toMatchObject(shapeOf(response.body) as object);
      if (theirs?.id) ids.set(theirs.id, ours.id);
    }
  }
  expect(replayed).toBeGreaterThan(15);
});
