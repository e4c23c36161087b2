import type { Task } from '@agent-cpr/client';
import type { VNode } from 'preact';
import type { Views } from '#api';
import { inWords } from '../format.ts';
import { Note } from '../parts/prose.tsx';
import { Empty, Section } from '../parts/section.tsx';
import { State } from '../parts/state.tsx';
import { Clock } from '../parts/time.tsx';

function Message({ from, at, text, isReply }: { from: string; at: string; text: string; isReply: boolean }): VNode {
  return (
    <div class={isReply ? 'message reply' : 'message'}>
      <p class="note">
        <b>{from}</b> <Clock at={at} />
      </p>
      <p>{text}</p>
    </div>
  );
}

function Exchange({ task }: { task: Task }): VNode {
  const { from, to, messages, answer } = task;
  return (
    <li>
      <div class="grow">
        <p class="cluster">
          <State of={task.state} />
          {[task.intent, ...(task.flags ?? [])]
            .filter((tag) => tag !== 'unknown')
            .map((tag) => (
              <span key={tag} class="tag">
                {inWords(tag)}
              </span>
            ))}
        </p>
        {messages.map(({ id, role, text, at }) => (
          <Message key={id} from={role === 'user' ? from : to} at={at} text={text} isReply={role === 'agent'} />
        ))}
        {answer && answer !== messages.findLast(({ role }) => role === 'agent')?.text && (
          <Message from={to} at={task.updated_at} text={answer} isReply />
        )}
        <Note text={task.reason} />
      </div>
    </li>
  );
}

export function ConversationView({ parties, tasks }: Views['conversation']): VNode {
  return (
    <Section title={parties.join(' ⇄ ')} part="peers">
      {tasks.length === 0 ? (
        <Empty text="They have not spoken. `cpr conversations` lists those who have." />
      ) : (
        <ul class="rows">
          {tasks.map((task) => (
            <Exchange key={task.task} task={task} />
          ))}
        </ul>
      )}
    </Section>
  );
}
