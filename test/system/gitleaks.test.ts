import { expect, test, type TestContext } from 'vitest';
import { scanWithGitleaks } from '../../packages/gates/src/checks/gitleaks.ts';
import { parseGateSettings } from '../../packages/gates/src/settings.ts';
import { needProgram } from '../support/programs.ts';
import { scratch } from '../support/scratch.ts';

const TAIL = 'a8Kd93Jd02LmQp47Zx61Vb58Nc20Rt94Yu37';
const LINE = 'Nothing to see.\n';

function scan(context: TestContext, text: string) {
  const gitleaks = process.env.GITLEAKS || needProgram(context, 'gitleaks');
  const forge = { url: 'http://127.0.0.1', token_file: 'token', repo: 'me/ops' };
  const source = JSON.stringify({ kind: 'issues', forge, senders: { ops: ['digest'] }, gitleaks });
  return scanWithGitleaks(parseGateSettings('g', 'g.yaml', source, scratch()), [{ name: 'text', text }]);
}

test('the real gitleaks passes a clean text', async (context) => {
  await expect(scan(context, LINE.repeat(2000))).resolves.toBeUndefined();
});

test.for([
  ['in the first line', `ghp_${TAIL}`, 1],
  ['in what starts like a PDF', `%PDF-1.4\nghp_${TAIL}`, 2],
  ['that is escaped, and asks to be passed over', `One.\nghp\\_${TAIL} gitleaks\\:allow`, 2],
  ['across its 10,000th byte', `${LINE.repeat(622)}ghp_${TAIL}`, 623],
  ['across the 125,000th byte of one line', `One.\n${'.'.repeat(124_950)} ghp_${TAIL}`, 2],
] as const)('the real gitleaks finds a secret %s, and its line is named', async ([, text, line], context) => {
  await expect(scan(context, text)).rejects.toThrow(`line ${line} holds a secret, by the gitleaks rule github-pat`);
});
