import type { Backend, BackendContext } from '../backend.ts';

export function hermesBackend({ config }: BackendContext): Backend {
  return {
    name: 'hermes',
    problem: () => Promise.resolve(`This build cannot reach the Hermes of ${config.name}. Set bridge.backend.command.`),
    run: () => Promise.resolve({ state: 'not_started' }),
  };
}
