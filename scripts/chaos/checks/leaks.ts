import { HOSTS } from '../schedule.ts';
import type { Check } from './check.ts';

export const noSecretLeaks: Check = ({ told, truth }) => {
  const asTexts = (values: unknown[]): string[] => values.map((value) => JSON.stringify(value));
  const places = {
    ...told.texts,
    output: Object.values(told.outputs),
    record: asTexts([...told.runs, ...told.messages, ...told.sessions]),
    notice: asTexts(truth.notices),
    issue: asTexts(truth.issues),
  };
  const violations = Object.entries(places).flatMap(([place, texts]) =>
    texts.flatMap((text) =>
      truth.secrets
        .map((secret) => text.indexOf(secret))
        .filter((index) => index >= 0)
        .map((index) => `A ${place} holds a secret, after ${JSON.stringify(text.slice(0, index).slice(-120))}.`),
    ),
  );
  return { checked: Object.values(places).flat().length, unit: 'texts', violations };
};

export const noProcessLeft: Check = ({ truth }) => ({
  checked: HOSTS.length,
  unit: 'hosts',
  violations: truth.processesLeft.map((line) => `Still running: ${line}`),
});
