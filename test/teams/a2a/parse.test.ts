import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Failure } from '../../../packages/teams/src/a2a/failure.ts';
import { parseArguments } from '../../../packages/teams/src/a2a/parse.ts';
import { SYNTAX, type Kind, type Syntax } from '../../../packages/teams/src/a2a/syntax.ts';

const parse = (line: string) => parseArguments(line.split(' ').map((word) => word.replaceAll('·', ' ')));

test.for([
  ['--project p list', { project: 'p' }],
  ['clear --yes --project p', { project: 'p', yes: true }],
  ['--proj=p --json list', { project: 'p', json: true }],
  ['register --as bob --ups', { id: 'bob', upsert: true }],
  ['register bob --as bob', { id: 'bob' }],
  ['send bob two words --as al', { to: 'bob', body: 'two words', from: 'al' }],
  ['send --from al --to bob --message hi', { to: 'bob', body: 'hi', from: 'al' }],
  ['send --from al bob -- --help', { to: 'bob', body: '--help', from: 'al' }],
  ['send bob --flag·like --from al', { to: 'bob', body: '--flag like', from: 'al' }],
  ['send bob -·item --from al', { to: 'bob', body: '- item', from: 'al' }],
  ['recv bob --timeout 30s', { as: 'bob', wait: 30 }],
  ['status bob done', { as: 'bob', state: 'done' }],
  ['status done bob', { as: 'bob', state: 'done' }],
  ['task-claim #3 --as bob', { as: 'bob', task: 3 }],
  ['task-create x --depends-on 1 2', { title: 'x', 'depends-on': [1, 2] }],
  ['task-create --depends_on 1,2 x', { title: 'x', 'depends-on': [1, 2] }],
] as const)('understands a2a %s', ([line, values]) => {
  expect(parse(line)).toEqual({ kind: 'run', command: expect.any(String), values });
});

test.for([
  ['recv', /--as <agent-id> is required\nusage: a2a recv --as ID/],
  ['recv --as --json', /--as needs a value/],
  ['recv --as bob --peak', /unknown flag --peak/],
  ['recv --as bob --p', /--p could be --peek or --priority-min/],
  ['recv --as bob --wait inf', /--wait must be a finite number/],
  ['recv al --as bob', /unexpected argument 'al'/],
  ['send bob --from al', /BODY is required/],
  ['send bob hi --from al --priority 5', /one of: 1, 2, 3, 4/],
  ['constructor', /unknown command/],
  ['list --constructor', /unknown flag/],
] as const)('refuses a2a %s with status 2', ([line, message]) => {
  expect(() => parse(line)).toThrow(expect.objectContaining({ status: 2, message: expect.stringMatching(message) }));
});

function valueOf(kind: Kind): fc.Arbitrary<unknown> {
  if (typeof kind !== 'string') return fc.constantFrom(...kind);
  return {
    switch: fc.constant(true),
    text: fc.string({ unit: 'binary' }).filter((text) => !text.startsWith('-')),
    integer: fc.integer(),
    number: fc.integer().map((whole) => whole / 8),
    integers: fc.array(fc.nat(), { minLength: 1 }),
  }[kind];
}

test.for(Object.entries<Syntax>(SYNTAX))('%s means the same wherever its flags stand', ([command, syntax]) => {
  const words = Object.keys(syntax.words ?? {});
  const required = { ...syntax.words, ...(syntax.actor && { [syntax.actor]: 'text' as const }) };
  const kinds = Object.entries<Kind>({ project: 'text', ...syntax.flags, ...required });
  const record = fc.record(Object.fromEntries(kinds.map(([name, kind]) => [name, valueOf(kind)])), {
    requiredKeys: Object.keys(required),
  });
  fc.assert(
    fc.property(record, fc.infiniteStream(fc.nat()), (values, dice) => {
      const groups = words.map((name) => [String(values[name])]);
      for (const [name, value] of Object.entries(values).filter(([name]) => !words.includes(name))) {
        const isAttached = Array.isArray(value) || dice.next().value % 2 === 0;
        const flag = value === true ? [`--${name}`] : isAttached ? [`--${name}=${value}`] : [`--${name}`, `${value}`];
        groups.splice(dice.next().value % (groups.length + 1), 0, flag);
      }
      expect(parseArguments([command, ...groups.flat()])).toEqual({ kind: 'run', command, values });
    }),
  );
});

test('any command line is understood, or refused as wrong usage', () => {
  const known = Object.values<Syntax>(SYNTAX).flatMap(({ flags }) => Object.keys(flags ?? {}));
  const word = fc.oneof(fc.string(), fc.constantFrom('--', '--as', '1', ...known.map((name) => `--${name}`)));
  fc.assert(
    fc.property(fc.constantFrom(...Object.keys(SYNTAX)), fc.array(word), (command, rest) => {
      try {
        expect(parseArguments([command, ...rest])).toMatchObject({ command });
      } catch (error) {
        expect(error).toBeInstanceOf(Failure);
        expect(error).toMatchObject({ status: 2, message: expect.stringContaining(`usage: a2a ${command}`) });
      }
    }),
  );
});
