import { MeshError } from '@agent-cpr/protocol';

/** What is wrong with a text. It never quotes the text. */
export interface Fault {
  line: number;
  what: string;
}

/** One piece of a request that would be published. */
export interface Part {
  name: 'name' | 'title' | 'text';
  text: string;
}

const FAULTS_SHOWN = 5;

/** A no from the gate's own checks. Sending the same again would not change it. */
export class Refusal extends MeshError {}

export function refusal(why: string, nextStep: string, code: 'bad_request' | 'forbidden' = 'bad_request'): Refusal {
  return new Refusal(code, `Refused: ${why}`, { nextStep });
}

export function refuseFaults(part: Part['name'], faults: readonly Fault[], nextStep: string): void {
  if (faults.length === 0) return;
  const shown = faults
    .slice(0, FAULTS_SHOWN)
    .map(({ line, what }) => `${part === 'text' ? `line ${line}` : `the ${part}`} ${what}`);
  const more = faults.length > FAULTS_SHOWN ? `; and ${faults.length - FAULTS_SHOWN} more` : '';
  throw refusal(`${shown.join('; ')}${more}.`, nextStep);
}

export function scannerFailure(scanner: string, why: string): MeshError {
  return new MeshError('failed', `Refused: ${scanner} ${why}, so the text is unchecked.`, {
    nextStep: "Run it by hand as the gate's user, mend it, and send again.",
  });
}
