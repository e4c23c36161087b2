import { calls, VERBS } from '@agent-cpr/calls';
import { callOrchestrator } from '@agent-cpr/client';
import { COMMAND_NAMES, commands, MeshError, REPLY_CODES } from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseReply, readReply } from '../../packages/client/src/reply.ts';
import { hostileFiles, runs, valueOrRefusal } from '../support/generated.ts';
import { startNats } from '../support/nats.ts';
import { fitting, shapeOf } from './shapes.ts';

const REFUSAL = { ok: false, agent: 'rune', error: { code: 'busy', message: 'Busy.', next_step: 'Wait.', log: ['a'] } };
const repliesOf = (schema) =>
  fitting(shapeOf(schema)).chain((result) => hostileFiles([{ ok: true, agent: 'rune', result }, REFUSAL]));

function expectWellFormed({ code, message, nextStep = '', log = [] }: MeshError) {
  expect([...REPLY_CODES, 'foreign_reply']).toContain(code);
  expect([message, nextStep, ...log].map((text) => typeof text)).toEqual(Array(2 + log.length).fill('string'));
}

test("a daemon's reply is read as a result, a refusal or something foreign", async () => {
  for (const command of COMMAND_NAMES)
    for (const bytes of fc.sample(repliesOf(commands[command].result), runs(20))) {
      const reading = await valueOrRefusal(() => readReply(command, parseReply('rune', bytes.toString())));
      if (!(reading instanceof MeshError) && reading.kind === 'error') expectWellFormed(reading.error);
    }
});

test("an orchestrator's reply gives an object, or an error whose fields have their types", async () => {
  const connection = await (await startNats()).client();
  let next: Uint8Array;
  connection.subscribe('mesh.call.>', { callback: (_, message) => void message.respond(next) });
  for (const verb of VERBS)
    for (next of fc.sample(repliesOf(calls[verb].result), {
      ...runs(6),
      seed: fc.readConfigureGlobal().seed! + VERBS.indexOf(verb),
    })) {
      const outcome = await callOrchestrator(connection, 'operator', verb, {} as never).catch((error) => error);
      if (outcome instanceof Error) expectWellFormed(outcome as MeshError);
      else expect(outcome).toBeTypeOf('object');
    }
});
