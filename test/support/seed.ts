import fc from 'fast-check';

// Property tests are repeatable; TEST_SEED explores other cases.
fc.configureGlobal({ seed: Number(process.env.TEST_SEED ?? 20261225) });
