import { expect, test } from 'vitest';
import { strayOverrides } from '../../services/worker/src/team/projects.ts';

test('an override that names no project is pointed out, unless that project is excluded', () => {
  const overrides = { shop: {}, shopp: {}, 'scratch-1': {} };
  const team = { projects: '~', members: {}, exclude: ['scratch-*'], overrides };
  expect(strayOverrides(team, [{ name: 'shop', path: '', ownerUid: 0 }])).toEqual([
    'overrides names shopp, which is no project. Did you mean shop?',
  ]);
});
