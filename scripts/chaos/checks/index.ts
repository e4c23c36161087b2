import type { Evidence } from '../evidence.ts';
import { noJobLost, noMessageLost, noReportLost, noResultLost } from './acknowledged.ts';
import { recoveryAnswers } from './answers.ts';
import type { Finding } from './check.ts';
import { healedOrAlerted, noHealthyRestart, restartsWithinBudget } from './healing.ts';
import { noProcessLeft, noSecretLeaks } from './leaks.ts';
import { everySlotEnds, noSlotTwice } from './slots.ts';

const CHECKS = {
  'no slot starts twice': noSlotTwice,
  'every slot has an outcome': everySlotEnds,
  'no acknowledged job is lost': noJobLost,
  'no result is lost': noResultLost,
  'no acknowledged message is lost': noMessageLost,
  'no acknowledged report is lost': noReportLost,
  'no restart is beyond the budget': restartsWithinBudget,
  'no healthy gateway is restarted': noHealthyRestart,
  'every fault is healed or alerted': healedOrAlerted,
  'recovery answers while its server is in reach': recoveryAnswers,
  'no secret leaks': noSecretLeaks,
  'no process is left': noProcessLeft,
};
export type Guarantee = keyof typeof CHECKS;

export function checkAll(evidence: Evidence): (Finding & { guarantee: string })[] {
  return Object.entries(CHECKS).map(([guarantee, check]) => ({ guarantee, ...check(evidence) }));
}
