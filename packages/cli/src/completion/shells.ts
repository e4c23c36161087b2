import { shellQuote } from '@agent-cpr/proc';
import type { CompletedFlag, Point, Word } from './tree.ts';

// Each script walks the words typed so far to find its point, skipping the values of flags.

export const SHELLS = { bash, zsh, fish } as const;
export type Shell = keyof typeof SHELLS;

function flagsTaking(points: readonly Point[], ...values: CompletedFlag['value'][]): string[] {
  const flags = points.flatMap((point) => point.flags).filter((flag) => values.includes(flag.value));
  return [...new Set(flags.map((flag) => flag.text))];
}

const pathsOf = (points: readonly Point[]): string[] => points.slice(1).map((point) => shellQuote(point.path));

function bash(points: readonly Point[]): string {
  const list = (words: readonly Word[]): string => `'${words.map((word) => word.text).join(' ')}'`;
  const cases = points.map(
    ({ path, words, flags }) => `    ${shellQuote(path)}) words=${list(words)} flags=${list(flags)} ;;`,
  );
  return `_cpr() {
  local current=\${COMP_WORDS[COMP_CWORD]} at=cpr flag= word words flags
  COMPREPLY=()
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ $flag ]]; then [[ $word == = ]] || flag=; continue; fi
    case $word in ${flagsTaking(points, 'path', 'other').join('|')}) flag=$word ;; esac
    case "$at $word" in ${pathsOf(points).join('|')}) at="$at $word" ;; esac
  done
  case $flag in
    ${flagsTaking(points, 'path').join('|')}) compopt -o default 2>/dev/null; return 0 ;;
    ?*) return 0 ;;
  esac
  case $at in
${cases.join('\n')}
  esac
  [[ $current == -* ]] && words=$flags
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -F _cpr cpr`;
}

function zsh(points: readonly Point[]): string {
  const list = (words: readonly Word[]): string =>
    `(${words.map(({ text, help }) => shellQuote(help ? `${text}:${help}` : text)).join(' ')})`;
  const cases = points.map(
    ({ path, words, flags }) => `    ${shellQuote(path)}) names=${list(words)} flags=${list(flags)} ;;`,
  );
  return `#compdef cpr
_cpr() {
  local at=cpr flag= word
  local -a names flags
  for word in "\${(@)words[2,CURRENT-1]}"; do
    if [[ -n $flag ]]; then flag=; continue; fi
    case $word in ${flagsTaking(points, 'path', 'other').join('|')}) flag=$word ;; esac
    case "$at $word" in ${pathsOf(points).join('|')}) at="$at $word" ;; esac
  done
  case $flag in
    ${flagsTaking(points, 'path').join('|')}) _files; return ;;
    ?*) return 1 ;;
  esac
  case $at in
${cases.join('\n')}
  esac
  if [[ $PREFIX == -* ]]; then _describe flag flags; else _describe command names; fi
}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then _cpr "$@"; else compdef _cpr cpr; fi`;
}

function fish(points: readonly Point[]): string {
  const quote = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const lines = points.flatMap(({ path, words, flags }) => {
    const start = `complete -c cpr -n ${quote(`__cpr_is_at "${path}"`)}`;
    return [
      ...words.map(({ text, help }) => `${start} -a ${text} -d ${quote(help)}`),
      ...flags.map(({ text, help, value }) => {
        const takes = value === undefined ? '' : { path: ' -r -F', other: ' -x' }[value];
        return `${start} ${text.replace(/^--?/, (dashes) => (dashes === '-' ? '-s ' : '-l '))}${takes} -d ${quote(help)}`;
      }),
    ];
  });
  return `function __cpr_is_at
    set -l at cpr
    set -l previous ''
    for word in (commandline -opc)[2..]
        if not contains -- $previous ${flagsTaking(points, 'path', 'other').join(' ')}
            contains -- "$at $word" ${pathsOf(points).join(' ')}; and set at "$at $word"
        end
        set previous $word
    end
    test "$at" = $argv[1]
end
complete -c cpr -f
${lines.join('\n')}`;
}
