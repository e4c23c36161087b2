import { fields } from '@agent-cpr/config';
import { isRepoName } from '@agent-cpr/forge';

const { duration, httpUrl, list, section, text, wholeNumber, yesOrNo } = fields;

export const STALE_AFTER_MS = 7 * 86_400_000;

export const docsSections = {
  kanban: section({
    board: text.default('default'),
    /** Both default to the gateway's. */
    home: text.optional(),
    bin: text.optional(),
    stale_after: duration(1000).default(STALE_AFTER_MS),
  }).optional(),
  docs: section({
    briefs: text.optional(),
    /** A Hermes profile that is to get the briefs' cards, in place of the docs agent. */
    assignee: text.optional(),
    /** Where posts go while no gate is named. */
    posts_folder: text.optional(),
    style_file: text.optional(),
    revisions: wholeNumber(0, 5).default(2),
    cards_per_run: wholeNumber(1, 20).default(3),
    model: section({
      url: httpUrl,
      name: text,
      token_file: text.optional(),
      allow_public: yesOrNo.default(false),
      max_tokens: wholeNumber(64, 200_000).default(4096),
      timeout: duration(100).default(10 * 60_000),
    }).optional(),
  }).prefault({}),
  drift: section({
    folder: text.optional(),
    repo: text.refine(isRepoName, 'must be OWNER/NAME').optional(),
    /** The posts' folder in the repo. */
    path: text.optional(),
    /** Hosts that are known to be gone. */
    retired_hosts: list(text).default([]),
  })
    .refine(({ folder, repo }) => !folder || !repo, 'takes folder or repo, not both')
    .prefault({}),
};
