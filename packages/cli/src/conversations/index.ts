export { exportMarkdown } from './export.ts';
export { importPlugin } from './import.ts';
export { list, search, show } from './look.ts';
