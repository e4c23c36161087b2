import { blankSession, type Team, type TeamOrder, type TeamReport, type TeamSession } from '@agent-cpr/calls';
import { messageOf } from '@agent-cpr/protocol';
import type { Redactor } from '@agent-cpr/redact';
import { sumOfCosts, type Workspace } from '@agent-cpr/teams';
import type { Run } from '../run/attempt.ts';
import type { Variables } from '../run/environment.ts';
import { saveRecord, sessionFolder } from './folder.ts';
import { SessionLog } from './log.ts';
import { presentable } from './report.ts';

const LOOK_EVERY_MS = 1000;
const REPORT_EVERY_MS = 10_000;
const FIRST_ORDER: TeamOrder = { project: null, moves_on: false, commits: 0, use_fallback: false };

/** What is known of a session in progress, and the telling of it: to the orchestrator, and to the disk. */
export class Session {
  readonly run: Run;
  readonly team: Team;
  readonly order: TeamOrder;
  readonly folder: string;
  readonly log: SessionLog;
  readonly credentials: Variables;
  readonly view: TeamSession;
  projects: string[] | undefined;
  workspace: Workspace | undefined;
  readonly redactor: Redactor;
  readonly #timer: NodeJS.Timeout;
  #told = { text: '', atMs: -Infinity };
  #asking = 0;
  #saved: Promise<unknown> = Promise.resolve();

  constructor(run: Run, team: Team, credentials: Variables, redactor: Redactor) {
    this.run = run;
    this.team = team;
    this.order = run.order.team ?? FIRST_ORDER;
    this.folder = sessionFolder(run.worker.service.config, run.order.job, run.order.run);
    this.log = new SessionLog(this.folder, run.claim.output, redactor);
    this.credentials = credentials;
    this.view = { ...blankSession(), folder: this.folder };
    this.redactor = redactor;
    this.#timer = setInterval(() => this.#tell(), LOOK_EVERY_MS);
  }

  get report(): TeamReport {
    const cost_usd = sumOfCosts(this.view.members.map((member) => member.cost_usd));
    return { session: presentable({ ...this.view, cost_usd }, this.redactor), projects: this.projects };
  }

  enter(phase: TeamSession['phase'], words: string): void {
    this.view.phase = phase;
    this.log.say(words);
    this.#tell();
  }

  note(words: string): void {
    this.view.notes.push(words);
    this.log.say(words);
  }

  /** One write after another, so that an earlier state cannot replace a later one. */
  save(): Promise<void> {
    const { token } = this.run.claim;
    const credentials = this.team.credentials ?? [];
    const saved = this.#saved.then(() =>
      saveRecord(this.folder, { token, report: this.report, workspace: this.workspace, credentials }),
    );
    this.#saved = saved.catch((error: unknown) =>
      this.run.worker.service.log.warn(`Cannot write to ${this.folder}: ${messageOf(error)}`),
    );
    return saved;
  }

  async close(): Promise<TeamReport> {
    clearInterval(this.#timer);
    const { view } = this;
    view.phase = 'ended';
    this.log.say(`Ended (${view.end ?? 'lost'}) with ${view.commits} commit(s). ${view.reason ?? ''}`);
    if (view.work) this.log.say(`The work is ${view.work.status}: ${view.work.where}. ${view.work.fault ?? ''}`);
    await this.save().catch(() => undefined);
    return this.report;
  }

  #tell(): void {
    const { report } = this;
    const text = JSON.stringify(report);
    const isDue = performance.now() - this.#told.atMs >= REPORT_EVERY_MS;
    if (!isDue && (text === this.#told.text || this.#asking > 0)) return;
    if (text !== this.#told.text) void this.save();
    this.#told = { text, atMs: performance.now() };
    const { job, token } = this.run.claim;
    this.#asking += 1;
    void this.run.worker.mesh.ask('team-progress', { ...report, job, token }).then(() => (this.#asking -= 1));
  }
}
