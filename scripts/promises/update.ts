// `npm run promises`: records additions in schemas/ and contracts/, and refuses breaks.
import { ROOT } from '../bundles.ts';
import { QUICK_CONTRACTS, SLOW_CONTRACTS } from './contracts.ts';
import { update } from './review.ts';

for (const contract of [...QUICK_CONTRACTS, ...SLOW_CONTRACTS]) {
  const found = await update(contract, ROOT);
  if (found.state === 'grown') console.log(`Updated ${contract.file}.`);
  if (found.state !== 'broken') continue;
  console.error(found.message);
  process.exitCode = 1;
}
