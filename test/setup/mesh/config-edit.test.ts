import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ConfigEdit } from '../../../packages/setup/src/mesh/config-edit.ts';
import { scratch, write } from '../../support/scratch.ts';

const KEPT = `# mine
watch: { heal: true }    # aligned


gateway:
    probe:
    - curl
    - '-f'
`;

test.for([
  [
    'blocks',
    'peers:\n    # old\n    clomp:\n        ssh: a@b\n    zed: { ssh: c@d }\n\nname:   rune',
    'peers:\n    # old\n    zed: { ssh: c@d }\n    eye: {}\n\nname:   rune\n',
  ],
  ['a block on one line', '# who\npeers: { clomp: {} } # all\n', '# who\npeers: {eye: {}} # all\n'],
  ['an empty entry', 'peers:\n  zed:\n  clomp:\n# end\n', 'peers:\n  zed:\n  eye: {}\n# end\n'],
  ['no such block', '', 'peers:\n  eye: {}\n'],
])('an edit leaves every other line as it was typed, with %s', async ([, before, after]) => {
  const path = write(join(scratch(), 'config.yaml'), KEPT + before);
  const edit = await ConfigEdit.open(path);
  edit.remove(['peers', 'clomp']);
  edit.add(['peers', 'eye'], {});
  await edit.save();
  expect(readFileSync(path, 'utf8')).toBe(KEPT + after);
});
