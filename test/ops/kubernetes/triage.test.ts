import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pairKey, scanOf } from '../../../packages/ops/src/kubernetes/kubescape/scan.ts';
import { triage, type Entry } from '../../../packages/ops/src/kubernetes/kubescape/triage.ts';

const verdict = fc.record({
  resource: fc.constantFrom('apps/v1/a/Deployment/x', 'apps/v1/a/Deployment/y', '/v1/a/Service/z'),
  control: fc.constantFrom('C-1', 'C-2', 'C-3'),
  status: fc.constantFrom('failed', 'passed', 'skipped'),
});
const run = fc.record({ daysLater: fc.nat(9), verdicts: fc.uniqueArray(verdict, { selector: pairKey }) });

test('over any history, every failure is open, only evaluated controls fix, and a repeat changes nothing', () => {
  fc.assert(
    fc.property(fc.array(run, { maxLength: 10 }), (runs) => {
      let baseline: Entry[] = [];
      let today = 0;
      for (const { daysLater, verdicts } of runs) {
        today += daysLater;
        const results = [...verdicts, { resource: '/v1//Namespace/a', control: 'C-0', status: 'passed' }].map(
          ({ resource, control, status }) => ({ resourceID: resource, controls: [{ controlID: control, status }] }),
        );
        const scan = scanOf({ results }, 'The scan');
        const next = triage(baseline, scan, today, 7);
        expect(triage(next, scan, today, 7)).toEqual(next);

        const before = new Map(baseline.filter((one) => today - one.lastDay <= 7).map((one) => [pairKey(one), one]));
        const keysOf = (wanted: string) => verdicts.filter(({ status }) => status === wanted).map(pairKey);
        expect(next.map(pairKey).sort()).toEqual([...new Set([...before.keys(), ...keysOf('failed')])].sort());
        for (const entry of next) {
          const key = pairKey(entry);
          const isEvaluated =
            !keysOf('skipped').includes(key) &&
            verdicts.some(({ control, status }) => control === entry.control && status !== 'skipped');
          expect(entry.isFixed).toBe(!keysOf('failed').includes(key) && (isEvaluated || before.get(key)!.isFixed));
          expect(entry.firstDay).toBe(before.get(key)?.firstDay ?? today);
        }
        baseline = next;
      }
    }),
  );
});
