import { EXPECTED_ACTIONS, INTENTS } from '@agent-cpr/calls';
import type { MessageOptions } from '@agent-cpr/client';
import { MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { readInput } from '../input.ts';

interface Flags extends Partial<Record<'intent' | 'expectedAction' | 'replyTo' | 'context' | 'task' | 'id', string>> {
  expires?: number;
}

export interface Message {
  to: string;
  text: string;
  options: MessageOptions;
}

export async function messageOfCommand(command: Command): Promise<Message> {
  const [to = '', typed = ''] = command.args;
  const { intent, expectedAction, expires, ...same } = command.opts<Flags>();
  const options = {
    ...same,
    intent: oneOf('--intent', intent, INTENTS),
    expectedAction: oneOf('--expected-action', expectedAction, EXPECTED_ACTIONS),
    expiresInMs: expires,
  };
  const text = typed === '-' ? await readInput('-', 'the text') : typed;
  if (text.trim() === '') throw new MeshError('usage', 'The message is empty. Nothing was sent.');
  return { to, text, options };
}

function oneOf<Word extends string>(flag: string, typed: string | undefined, words: readonly Word[]): Word | undefined {
  const word = words.find((each) => each === typed?.toLowerCase().replaceAll('-', '_'));
  if (word !== undefined || typed === undefined) return word;
  throw new MeshError('usage', `${flag} cannot be ${JSON.stringify(typed)}.`, {
    nextStep: `Use one of ${words.join(', ')}.`,
  });
}
