import { sleep } from '@agent-cpr/proc';
import {
  commitClaimIn,
  decideSession,
  falseClaims,
  lookAtCommits,
  type CommitClaim,
  type RepoContext,
  type SessionFacts,
  type WorkEnd,
} from '@agent-cpr/teams';
import { explain } from '@agent-cpr/protocol';
import type { Stage } from './crew.ts';
import type { RunningMember } from './member.ts';

const ROUND_MS = 100;
const GIT_EVERY_MS = 3000;
const GIT_PAUSE_MIN_MS = 250;
const CLAIMS_MAX = 200;
const URGENT = 1;

/** Runs the members, and acts on `decideSession` until they are gone. */
export class Watch {
  readonly #stage: Stage;
  readonly #crew: readonly RunningMember[];
  readonly #repo: RepoContext;
  readonly #claims: CommitClaim[] = [];
  readonly #startedAtMs = performance.now();
  #targetAtMs: number | undefined;
  #lastMessageId = 0;
  #git = { atMs: performance.now(), isWanted: false, complaint: '' };
  #looking: Promise<void> | undefined;

  constructor(stage: Stage, crew: readonly RunningMember[], repo: RepoContext) {
    this.#stage = stage;
    this.#crew = crew;
    this.#repo = repo;
  }

  async run(): Promise<WorkEnd | 'stopped'> {
    const { session, limits } = this.#stage;
    const { signal } = session.run.claim.stop;
    const running = Promise.all(this.#crew.map((member) => member.run()));
    let ending: { end: WorkEnd; reason: string } | undefined;
    try {
      while (!signal.aborted && !(ending = this.#round())) await sleep(ROUND_MS);
    } finally {
      const reason = ending?.reason ?? (signal.aborted ? String(signal.reason) : 'The worker failed.');
      for (const member of this.#crew) member.dismiss('stopped', reason);
      await running;
      await this.#looking;
    }
    while (this.#readBus());
    if (!ending) return 'stopped';
    await this.#lookAtGit();
    return session.view.commits >= limits.target ? 'target' : ending.end;
  }

  #round(): { end: WorkEnd; reason: string } | undefined {
    this.#readBus();
    if (performance.now() - this.#git.atMs >= (this.#git.isWanted ? GIT_PAUSE_MIN_MS : GIT_EVERY_MS))
      // Not waited for: a slow git must not hold up the limits.
      this.#looking ??= this.#lookAtGit().finally(() => (this.#looking = undefined));
    const step = decideSession(this.#facts(), this.#stage.limits);
    if (step.kind === 'end') return step;
    if (step.kind === 'announce-target') this.#announceTarget();
    else
      for (const { id, state, reason } of step.dismiss)
        this.#crew.find(({ view }) => view.id === id)?.dismiss(state, reason);
    return undefined;
  }

  #facts(): SessionFacts {
    const nowMs = performance.now();
    return {
      members: this.#crew.map(({ facts }) => facts),
      commits: this.#stage.session.view.commits,
      spentUsd: this.#crew.reduce((sum, { view }) => sum + (view.cost_usd ?? 0), 0),
      workedMs: nowMs - this.#startedAtMs,
      sinceTargetMs: this.#targetAtMs === undefined ? undefined : nowMs - this.#targetAtMs,
    };
  }

  #announceTarget(): void {
    const { session, bus } = this.#stage;
    this.#targetAtMs = performance.now();
    session.log.say(`The target is reached, with ${session.view.commits} commit(s).`);
    for (const { id, isReviewer, isRunning } of this.#crew.map(({ facts }) => facts)) {
      const words = isReviewer
        ? 'LAST LOOK: the target is reached. Audit the commits that you have not yet, send your verdict to all, and end.'
        : 'FINISH: the target is reached. Start nothing new, and end now.';
      try {
        if (isRunning) bus.post(id, words, URGENT);
      } catch (error) {
        session.note(`${id} could not be told that the target is reached: ${explain(error)}`);
      }
    }
  }

  /** True when there was something new. */
  #readBus(): boolean {
    const { session, bus } = this.#stage;
    const messages = bus.messagesAfter(this.#lastMessageId);
    for (const { id, sender, recipient, body } of messages) {
      this.#lastMessageId = id;
      session.log.message(sender, recipient ?? 'all', body);
      this.#crew.find(({ view }) => view.id === sender)?.noteActivity();
      const claim = commitClaimIn(sender, body);
      if (claim && this.#claims.length < CLAIMS_MAX) this.#claims.push(claim);
      this.#git.isWanted ||= claim !== undefined;
    }
    if (messages.length === 0) return false;
    const activity = bus.activity();
    Object.assign(session.view, { messages: activity.messages, last_message_at: activity.lastMessageAt });
    return true;
  }

  async #lookAtGit(): Promise<void> {
    const { session, workspace } = this.#stage;
    const claims = [...this.#claims];
    this.#git.isWanted = false;
    try {
      const ids = claims.flatMap(({ id }) => id ?? []);
      const { missing, ...progress } = await lookAtCommits(this.#repo, workspace, ids);
      Object.assign(session.view, progress, { false_claims: falseClaims(claims, missing, progress.commits) });
    } catch (error) {
      const complaint = `The commits cannot be counted: ${explain(error)}`;
      if (complaint !== this.#git.complaint) session.log.say(complaint);
      this.#git.complaint = complaint;
    }
    this.#git.atMs = performance.now();
  }
}
