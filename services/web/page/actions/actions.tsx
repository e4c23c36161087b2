import { createContext, type ComponentChildren, type VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { ConfirmDialog } from './dialog.tsx';
import { targetOf, WORDING, type Ask } from './wording.ts';

const OpenDialog = createContext<((ask: Ask) => void) | null>(null);

/** The dialog lives here, above the views, so that it outlasts the row whose button opened it. */
export function Actions({ actsAs, children }: { actsAs: string | null; children: ComponentChildren }): VNode {
  const [ask, setAsk] = useState<Ask | null>(null);
  return (
    <OpenDialog.Provider value={actsAs === null ? null : setAsk}>
      {children}
      {ask && actsAs !== null && <ConfirmDialog ask={ask} actsAs={actsAs} onClose={() => setAsk(null)} />}
    </OpenDialog.Provider>
  );
}

/** Nothing on a read-only page. */
export function ActionButton({ ask }: { ask: Ask }): VNode | null {
  const open = useContext(OpenDialog);
  if (!open) return null;
  const { verb } = WORDING[ask.action];
  return (
    <button type="button" aria-haspopup="dialog" aria-label={`${verb} ${targetOf(ask)}`} onClick={() => open(ask)}>
      {verb}
    </button>
  );
}
