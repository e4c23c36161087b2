import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { OutcomeNote } from '../actions/outcome.tsx';
import { post, type Outcome } from '../live/post.ts';

/** The stream keeps trying, and so finds the cookie by itself. */
export function Login(): VNode {
  const [token, setToken] = useState('');
  const [outcome, setOutcome] = useState<Outcome | null>(null);
  const submit = (event: Event): void => {
    event.preventDefault();
    void post('login', { token: token.trim() }).then(setOutcome);
  };
  return (
    <form class="login" onSubmit={submit}>
      <label>
        Token
        <input
          type="password"
          autocomplete="current-password"
          required
          autofocus
          value={token}
          onInput={(event) => setToken(event.currentTarget.value)}
        />
      </label>
      <button class="primary">Unlock</button>
      <OutcomeNote outcome={outcome} />
    </form>
  );
}
