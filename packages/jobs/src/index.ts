export { jobFaults } from './faults.ts';
export { pipelineFaults } from './pipelines.ts';
export { isBuiltInTarget, needsHost } from './placement.ts';
export { scheduleOf } from './schedule/schedule.ts';
export type { Schedule } from './schedule/types.ts';
