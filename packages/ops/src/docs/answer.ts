import { isRecord, MeshError } from '@agent-cpr/protocol';

const PROSE_CHARS_MAX = 48_000;
const TAG = '(?:think|thinking|thought|reasoning)';
const OPENS = new RegExp(`^(?:<${TAG}>|\\[THINK\\])`, 'i');
const CLOSES = new RegExp(`</${TAG}>|\\[/THINK\\]`, 'i');
/** Some chat templates put the opening tag in the prompt, so that the answer has only the closing one. */
const CLOSES_ALONE = new RegExp(`</${TAG}>[ \\t]*(?:\\n|$)`, 'i');
const HARMONY_FINAL = '<|channel|>final<|message|>';

/** The server works, but this answer is of no use. */
export class BadAnswer extends MeshError {
  constructor(why: string, nextStep: string = 'Try another model, or reword the brief.') {
    super('failed', `The model's answer ${why}.`, { nextStep });
  }
}

/** The text of a chat completion, without the model's reasoning. */
export function proseOf(completion: unknown): string {
  const choice: unknown = isRecord(completion) && Array.isArray(completion.choices) ? completion.choices[0] : undefined;
  if (!isRecord(choice) || !isRecord(choice.message))
    throw new MeshError('failed', "The model's server did not answer with a chat completion.", {
      nextStep: 'Check docs.model.url. It usually ends in /v1.',
    });
  const reason = choice.finish_reason;
  if (reason === 'length')
    throw new BadAnswer('was cut off', "Raise docs.model.max_tokens, or the server's context size.");
  if (typeof reason === 'string' && !/^(stop|eos|eos_token|end_turn|stop_sequence)?$/.test(reason))
    throw new BadAnswer(`ended early (${reason.slice(0, 40)})`);
  const prose = withoutWrapping(withoutReasoning(textOf(choice.message.content).replace(/\r\n?/g, '\n')));
  if (!/[\p{L}\p{N}]/u.test(prose)) throw new BadAnswer('was empty');
  if (prose.length > PROSE_CHARS_MAX) throw new BadAnswer(`was over ${PROSE_CHARS_MAX} characters`);
  return prose;
}

function textOf(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : '';
  return content
    .map((part) => (isRecord(part) && part.type === 'text' && typeof part.text === 'string' ? part.text : ''))
    .join('');
}

/** Only reasoning before the prose goes: a post may well be about these tags. */
function withoutReasoning(content: string): string {
  let text = (content.split(HARMONY_FINAL).at(-1) ?? '').trim();
  const lone = CLOSES_ALONE.exec(text);
  if (lone && !new RegExp(`<${TAG}>`, 'i').test(text.slice(0, lone.index)))
    text = text.slice(lone.index + lone[0].length).trim();
  while (OPENS.test(text) || text.startsWith('<|channel|>')) {
    const end = CLOSES.exec(text);
    if (!end) throw new BadAnswer('was cut off in its reasoning', 'Raise docs.model.max_tokens.');
    text = text.slice(end.index + end[0].length).trim();
  }
  return text;
}

/** Models like to put a whole document in a fence. */
function withoutWrapping(text: string): string {
  return (/^(`{3,9})(?:markdown|md)[ \t]*\n([^]*)\n\1$/i.exec(text)?.[2] ?? text).trim();
}
