import { defineConfig } from 'vitest/config';

const alias = [{ find: /^@agent-cpr\/(.+)$/, replacement: `${import.meta.dirname}/packages/$1/src/index.ts` }];
const project = (test) => ({ resolve: { alias }, test: { setupFiles: ['test/support/seed.ts'], ...test } });

export default defineConfig({
  resolve: { alias },
  test: {
    globalSetup: ['test/support/build.ts'],
    // Most tests wait on child processes, so more workers than cores pays off.
    maxWorkers: 3,
    projects: [
      project({
        name: 'quick',
        include: ['test/**/*.test.ts'],
        exclude: ['test/system/**'],
        testTimeout: 60_000,
        hookTimeout: 60_000,
      }),
      project({ name: 'system', include: ['test/system/**/*.test.ts'], testTimeout: 300_000, hookTimeout: 300_000 }),
    ],
  },
});
