import { ForgeError } from './errors.ts';

const isDots = (part: string): boolean => /^\.{0,2}$/.test(part);

export function isRepoName(repo: string): boolean {
  return /^[\w.-]{1,100}\/[\w.-]{1,100}$/.test(repo) && !repo.split('/').some(isDots);
}

/** Stricter than git is. */
export function isBranchName(branch: string): boolean {
  return branch.length <= 200 && /^\w[\w.-]*(\/\w[\w.-]*)*$/.test(branch) && !/\.\.|\.(lock)?(\/|$)/.test(branch);
}

/** Forges ignore letter case in the names of users and repos. */
export const isSameName = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();

export function repoPath(repo: string): string {
  if (isRepoName(repo)) return `/repos/${repo}`;
  throw new ForgeError('bad_request', `${JSON.stringify(repo)} is not a repo.`, {
    nextStep: 'Write it as OWNER/NAME.',
  });
}

/** Half a surrogate pair, which encodeURIComponent throws on, becomes U+FFFD. */
export const urlPart = (text: string): string => encodeURIComponent(Buffer.from(text).toString());

/** A file's path or a ref, as part of a URL that it cannot climb out of. */
export function urlPath(path: string): string {
  const parts = path.split('/');
  if (parts.some(isDots)) throw new ForgeError('bad_request', `${JSON.stringify(path)} is not a path inside a repo.`);
  return parts.map(urlPart).join('/');
}
