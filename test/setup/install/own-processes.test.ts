import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseOwnCommand } from '../../../packages/setup/src/install/own-processes.ts';

test.for([
  ['/p/bin/agent-cpr.cjs rune --nats mink', 'agent-cpr'],
  ['/p/bin/agent-cpr.cjs rune --once', 'agent-cpr --once'],
  ['/p/dist/launch.cjs worker --name rune', 'worker'],
  ['/p/bin/cpr.cjs --config up serve worker', 'worker'],
  ['/p/bin/cpr.cjs --json up --port 4223', 'cpr up'],
  ['/p/bin/cpr.cjs ping up', 'cpr ping'],
  ['/p/bin/agent-cpr.py rune', undefined],
  ['/p/server.js /p/bin/cpr.cjs up', undefined],
])('%s is %s', ([line, program]) => {
  expect(parseOwnCommand(line!.split(' '))?.program).toBe(program);
});

test("the package's folder is found whatever its name, and whatever the arguments", () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), fc.array(fc.string()), (root, args) => {
      expect(parseOwnCommand([`${root}/bin/cpr.cjs`, ...args])?.root).toBe(root);
    }),
  );
});
