import type { ComponentChildren, VNode } from 'preact';
import type { Route } from '#api';
import { addressOf } from '../live/address.ts';
import { navigate } from '../live/history.ts';

interface LinkProps {
  to: Route;
  children: ComponentChildren;
  class?: string;
  title?: string;
  tabIndex?: number;
  'aria-label'?: string;
  'aria-current'?: 'page' | 'true';
}

export function Link({ to, ...attributes }: LinkProps): VNode {
  const follow = (event: MouseEvent): void => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    if (addressOf(to) !== location.search) navigate(to);
  };
  return <a {...attributes} href={addressOf(to)} onClick={follow} />;
}
