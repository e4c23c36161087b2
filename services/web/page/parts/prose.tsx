import type { VNode } from 'preact';

/** Sets what stands between backticks as code. It all stays text. */
export function Prose({ text }: { text: string }): VNode {
  return <>{text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece))}</>;
}

export function Note({ text }: { text: string | null | undefined }): VNode | null {
  return text ? (
    <p class="note">{/^cpr [^`]*[^.`]$/.test(text) ? <code>{text}</code> : <Prose text={text} />}</p>
  ) : null;
}
