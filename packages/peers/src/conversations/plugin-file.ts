import { stripEscapes } from '@agent-cpr/redact';

/** One exchange in a conversation file of the hermes-a2a plugin. */
export interface PluginEntry {
  line: number;
  time: string;
  id: string;
  intent?: string;
  replyTo?: string;
  isInbound: boolean;
  /** As the plugin names its folder. */
  peer: string;
  question: string;
  /** Undefined when the entry was cut short. */
  reply?: string;
}

export interface PluginFile {
  entries: PluginEntry[];
  problems: { line: number; message: string }[];
}

const HEADER = /^##\s+(\d\d?):(\d\d):(\d\d)\s+\|\s+task:(.*)$/is;
const FIRST_LABEL = /^\*\*(?:→\sme|←\s(.{0,300}?)):\*\*\s?/;
const OWN_REPLY = /^\*\*→\sreply:\*\*\s?/;
const PEER_REPLY = /^\*\*←\s(.{0,300}?):\*\*\s?/;
/** An id is stored unchecked, so a header may run over several lines. */
const HEADER_LINES_MAX = 6;
const LINES_MAX = 1_000_000;

const isBlank = (line: string): boolean => line.trim() === '';

/** Bodies are not escaped, so an entry starts only at a whole header that follows a rule and leads to a label. */
export function parsePluginFile(text: string): PluginFile {
  const lines = text.split(text.includes('\n') ? '\n' : '\r', LINES_MAX + 1).map(stripEscapes);
  if (lines.length > LINES_MAX)
    return {
      entries: [],
      problems: [{ line: LINES_MAX, message: `It has over ${LINES_MAX} lines, and was left out.` }],
    };
  const file: PluginFile = { entries: [], problems: [] };
  const starts: { header: number; label: number }[] = [];
  let isAfterRule = true;
  for (const [at, line] of lines.entries()) {
    if ((isAfterRule || starts.length === 0) && HEADER.test(line)) {
      const offset = labelOffset(lines.slice(at + 1, at + 1 + HEADER_LINES_MAX));
      if (offset >= 0) starts.push({ header: at, label: at + 1 + offset });
      else file.problems.push({ line: at + 1, message: 'This header leads to no message, so it starts no entry.' });
    }
    if (!isBlank(line)) isAfterRule = line.trimEnd() === '---';
  }
  if (lines.every(isBlank)) file.problems.push({ line: 1, message: 'It is empty.' });
  const stray = lines.slice(0, starts[0]?.header).findIndex((line) => !isBlank(line) && !line.startsWith('# '));
  if (stray >= 0) file.problems.push({ line: stray + 1, message: 'This text is in no entry, and was left out.' });
  for (const [index, { header, label }] of starts.entries()) {
    const body = parseBody(lines.slice(label, starts[index + 1]?.header));
    if (body.reply === undefined) file.problems.push({ line: header + 1, message: 'This entry has no reply block.' });
    file.entries.push({
      line: header + 1,
      ...parseHeader(lines.slice(header, label).join(' ').replace(/\s/g, ' ').trim()),
      ...body,
    });
  }
  return file;
}

function labelOffset(following: readonly string[]): number {
  const offset = following.findIndex((line) => FIRST_LABEL.test(line) || HEADER.test(line));
  return FIRST_LABEL.test(following[offset] ?? '') ? offset : -1;
}

function parseHeader(header: string): Pick<PluginEntry, 'time' | 'id' | 'intent' | 'replyTo'> {
  const [, hours = '', minutes = '', seconds = '', rest = ''] = HEADER.exec(header) ?? [];
  const [front = '', ...replyTo] = rest.split(' | reply_to:');
  const [id = '', ...more] = front.split(' | ');
  const intent = more.pop();
  return {
    time: `${hours.padStart(2, '0')}:${minutes}:${seconds}`,
    id: [id, ...more].join(' | '),
    intent,
    replyTo: replyTo.join(' | reply_to:') || undefined,
  };
}

function parseBody(all: readonly string[]): Pick<PluginEntry, 'isInbound' | 'peer' | 'question' | 'reply'> {
  const last = all.findLastIndex((line) => !isBlank(line));
  const lines = all.slice(0, all[last]?.trimEnd() === '---' ? last : last + 1);
  const sender = FIRST_LABEL.exec(lines[0] ?? '')?.[1];
  const isInbound = sender !== undefined;
  const replyLabel = isInbound ? OWN_REPLY : PEER_REPLY;
  const isReply = (line: string, at: number): boolean => at > 0 && replyLabel.test(line);
  // A peer can write a label into its text. Its share is taken as widely as can be, so it never speaks for the agent.
  const split = isInbound ? lines.findLastIndex(isReply) : lines.findIndex(isReply);
  const name = sender ?? PEER_REPLY.exec(lines[split] ?? '')?.[1] ?? '';
  const textOf = (block: string[], label: RegExp): string => block.join('\n').replace(label, '').trimEnd();
  return {
    isInbound,
    peer: name
      .normalize()
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_-]/gu, '_'),
    question: textOf(split < 0 ? lines : lines.slice(0, split), FIRST_LABEL),
    reply: split < 0 ? undefined : textOf(lines.slice(split), replyLabel),
  };
}
