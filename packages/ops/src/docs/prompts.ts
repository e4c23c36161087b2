import type { ChatMessage } from './model.ts';

const RULES = `You write for the blog of a person who runs a homelab. Answer in Markdown, with the text alone: \
no front matter, no title and no remarks about the task. Start headings at level two, and name the language of each \
code block. Use only the facts that you are given. Never invent a version, a measurement, an address or a password.`;

const system = (style: string): ChatMessage => ({ role: 'system', content: `${RULES}\n\n${style}`.trim() });

export function briefPrompt(style: string, title: string, idea: string): ChatMessage[] {
  const task =
    'Turn this idea into a brief for a post: who it is for, its main point, an outline, and the facts to use.';
  return [system(style), { role: 'user', content: `${task}\n\nTitle: ${title}\n\n${idea}` }];
}

export function postPrompt(style: string, title: string, brief: string): ChatMessage[] {
  const task = 'Write the post that this brief describes.';
  return [system(style), { role: 'user', content: `${task}\n\nTitle: ${title}\n\n${brief}` }];
}

/** The model sees the whole file, since that is what the refusal's line numbers count in. */
export function revisionPrompt(file: string, refusal: string): ChatMessage[] {
  return [
    { role: 'assistant', content: file },
    {
      role: 'user',
      content: `A check refused that file:\n\n${refusal}\n\nWrite the whole post again without those faults.`,
    },
  ];
}
