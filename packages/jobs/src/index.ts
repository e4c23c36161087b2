export { jobFaults } from './faults.ts';
export { JOB_FILE_BYTES_MAX, parseJob, readJobFile, type JobFile } from './file/read.ts';
export { writeJobFile } from './file/write.ts';
export { importHermesJobs, type HermesImport } from './import/import.ts';
export { pipelineFaults } from './pipelines.ts';
export { isBuiltInTarget, needsHost } from './placement.ts';
export { scheduleOf } from './schedule/schedule.ts';
export type { Schedule } from './schedule/types.ts';
export { fitsPattern, modelFaults, type Drivers } from './team/models.ts';
