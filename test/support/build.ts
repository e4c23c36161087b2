import { buildBundles } from '../../scripts/bundles.ts';

export const setup = buildBundles;
