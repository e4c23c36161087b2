import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect } from 'vitest';
import { ROOT } from '../../scripts/bundles.ts';
import { review, type Contract } from '../../scripts/promises/review.ts';
import { scratch, write } from '../support/scratch.ts';

export async function expectKept(contract: Contract) {
  const found = await review(contract, ROOT);
  expect(found.state, 'message' in found ? found.message : '').toBe('kept');
}

/** The review of today's code, had the checked-in file said `to` in place of `from`. */
export function reviewAfter(contract: Contract, from: string | RegExp, to: string) {
  const root = scratch();
  write(join(root, contract.file), readFileSync(join(ROOT, contract.file), 'utf8').replace(from, to));
  return review(contract, root);
}

const ajv = new Ajv({ allErrors: true, strictTypes: false, allowMatchingProperties: true, validateFormats: false });

/** What a real validator says against a shipped schema, or against one of its definitions. */
export function faultsOf(value: unknown, name: string, definition?: string) {
  if (!ajv.getSchema(name)) ajv.addSchema(JSON.parse(readFileSync(join(ROOT, `schemas/${name}.json`), 'utf8')), name);
  const validate = ajv.getSchema(definition ? `${name}#/definitions/${definition}` : name)!;
  if (validate(value)) return [];
  return validate.errors!.map(({ instancePath, params, message }) =>
    params.additionalProperty
      ? `${instancePath}/${params.additionalProperty} is unknown`
      : `${instancePath} ${message}`,
  );
}
