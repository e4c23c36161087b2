import type { Source } from '../core/types.ts';

export const kubernetesSources: Source[] = [];
