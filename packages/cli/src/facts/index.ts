export { forget } from './forget.ts';
export { push } from './push.ts';
export { show } from './show.ts';
