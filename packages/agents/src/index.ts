export { availableAgents, traitsOf } from './adapters/index.ts';
export { checkAgent, checkLogin, runPrompt } from './run-prompt.ts';
export type { Agent, HermesPlace, PromptRequest, PromptResult, Tokens } from './types.ts';
