import { join } from 'node:path';
import type { Environment } from '@agent-cpr/proc';
import { cannot } from '../as-user.ts';
import type { PromptRequest } from '../types.ts';

const PROVIDERS =
  'ANTHROPIC|OPENAI|AZURE_OPENAI|OPENROUTER|OPENCODE|GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|GROQ|MISTRAL|DEEPSEEK|XAI|' +
  'CEREBRAS|TOGETHER|FIREWORKS|MOONSHOT|KIMI|MINIMAX|ZAI|GLM|NOUS|OLLAMA';

/** The keys and addresses of model providers, and a CLI's own variables. */
export function providerVariables(own: string): RegExp {
  return new RegExp(`^((${PROVIDERS})_(API_KEY|BASE_URL)|${own})$`);
}

/** A program on the PATH, or in a folder of the home where its installer puts it. */
export function programIn(env: Environment, name: string, ...homeFolders: string[]): string[] {
  const { HOME } = env;
  return [name, ...(HOME ? homeFolders.map((folder) => join(HOME, folder, name)) : [])];
}

/** One word, so that a value that starts with a dash is not read as a flag. */
export function option(name: string, value: string | undefined): string[] {
  return value ? [`--${name}=${value}`] : [];
}

/** The CLI's own tools for a job's toolsets. Undefined when the job does not limit them. */
export function toolsFor(
  agent: string,
  { toolsets = [] }: PromptRequest,
  table: Record<string, string[]>,
): string[] | undefined {
  if (toolsets.length === 0) return undefined;
  const tools = toolsets.flatMap((toolset) => {
    const found = Object.entries(table).find(([name]) => name === toolset.toLowerCase());
    if (found) return found[1];
    throw cannot(`${agent} has no toolset "${toolset}".`, `Choose from ${Object.keys(table).join(', ')}.`);
  });
  return [...new Set(tools)];
}
