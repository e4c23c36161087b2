import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { Actions } from '../actions/actions.tsx';
import { subjectOf, VIEW_TITLES } from '../live/address.ts';
import { NowMs, useTicking } from '../live/clock.ts';
import { restoreScroll, useRoute } from '../live/history.ts';
import { useLive } from '../live/use-live.ts';
import { StaleParts } from '../parts/section.tsx';
import { MARKS } from '../tone.ts';
import { View } from '../views/view.tsx';
import { Banner } from './banner.tsx';
import { Login } from './login.tsx';
import { Masthead } from './masthead.tsx';
import { Notices } from './notices.tsx';
import { decideVerdict, isCutOff } from './verdict.ts';

export function App(): VNode {
  const route = useRoute();
  const live = useLive(route);
  const browserMs = useTicking();
  const main = useRef<HTMLElement>(null);
  const verdict = decideVerdict(live, browserMs);
  const isCut = isCutOff(live, browserMs);
  const isLocked = live.refusal?.status === 401;
  const frame = isLocked ? null : live.frame;
  const shown = live.subject === subjectOf(route) ? live.subject : null;
  const title = `${MARKS[verdict.tone]} ${verdict.headline} · ${route.name ?? VIEW_TITLES[route.view]} · agent-cpr`;

  useEffect(() => {
    document.title = title;
  }, [title]);
  const hasShown = useRef(false);
  useLayoutEffect(() => {
    if (!shown) return;
    restoreScroll();
    if (hasShown.current) main.current?.focus({ preventScroll: true });
    hasShown.current = true;
  }, [shown]);

  return (
    <NowMs.Provider value={browserMs + live.serverAheadMs}>
      <StaleParts.Provider value={frame?.stale ?? []}>
        <Actions actsAs={frame?.acts_as ?? null}>
          <a class="skip" href="#main">
            Skip to the content
          </a>
          <Masthead view={route.view} frame={frame} isCut={isCut} />
          <main id="main" ref={main} tabIndex={-1} class={isCut ? 'stale' : undefined}>
            <Banner verdict={verdict} isLarge={route.view === 'overview'} isPinned={isCut} />
            {isLocked && <Login />}
            {frame && <Notices frame={frame} />}
            {frame && shown && <View key={shown} frame={frame} route={route} />}
          </main>
        </Actions>
      </StaleParts.Provider>
    </NowMs.Provider>
  );
}
