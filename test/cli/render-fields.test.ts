import { expect, test } from 'vitest';
import { renderFields } from '../../packages/cli/src/recovery/render-fields.ts';
import type { View } from '../../packages/cli/src/recovery/view.ts';
import { styleFor } from '../../packages/cli/src/style.ts';

const view = { title: 'rune', style: { ...styleFor({}), green: String } } as unknown as View;

test('the result of a command with no renderer of its own is shown whole', async () => {
  expect(await renderFields({ free_bytes: 12, mounts: [{ path: '/srv' }], note: null }, view)).toEqual([
    'rune  done',
    '  free_bytes: 12',
    '  mounts:',
    '    - path: /srv',
    '  note: null',
  ]);
  expect(await renderFields({}, view)).toEqual(['rune  done']);
});
