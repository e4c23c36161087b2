import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Action } from '#api';
import { post, type Outcome } from '../live/post.ts';
import { Prose } from '../parts/prose.tsx';
import { OutcomeNote } from './outcome.tsx';
import { targetOf, WORDING, type Ask } from './wording.ts';

export function ConfirmDialog({ ask, actsAs, onClose }: { ask: Ask; actsAs: string; onClose: () => void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const closer = useRef<HTMLButtonElement>(null);
  const tokenField = useRef<HTMLInputElement>(null);
  const [isBusy, setBusy] = useState(false);
  const [outcome, setOutcome] = useState<Outcome | null>(null);
  const { verb, effect, fields = [], isDrastic } = WORDING[ask.action];
  const isSent = isBusy || outcome?.ok === true;
  useLayoutEffect(() => dialog.current?.showModal(), []);
  useLayoutEffect(() => tokenField.current?.focus(), [outcome]);

  const confirm = async (form: HTMLFormElement): Promise<void> => {
    const { token, ...filled } = Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ''));
    closer.current?.focus();
    setOutcome(null);
    setBusy(true);
    const login = typeof token === 'string' ? await post('login', { token }) : undefined;
    setOutcome(login?.ok === false ? login : await post('action', { ...ask, ...filled, confirm: true } as Action));
    setBusy(false);
  };

  return (
    <dialog ref={dialog} onClose={onClose} aria-labelledby="question">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void confirm(event.currentTarget);
        }}
      >
        <h2 id="question">
          {verb} {targetOf(ask)}?
        </h2>
        <p class="muted">
          <Prose text={effect} /> You act as <b>{actsAs}</b>, and it is recorded.
        </p>
        {fields.map(({ name, label, initial, isOptional }) => (
          <label key={name}>
            {label}
            <input name={name} defaultValue={initial} required={!isOptional} disabled={isSent} maxLength={200} />
          </label>
        ))}
        {outcome?.needsToken && (
          <label>
            Token
            <input ref={tokenField} name="token" type="password" autocomplete="current-password" required />
          </label>
        )}
        <OutcomeNote outcome={outcome} />
        <div class="buttons">
          <button type="button" ref={closer} onClick={() => dialog.current?.close()}>
            {isBusy || outcome ? 'Close' : 'Cancel'}
          </button>
          {!outcome?.ok && (
            <button class={isDrastic ? 'primary drastic' : 'primary'} disabled={isBusy}>
              {isBusy ? 'Working…' : verb}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}
