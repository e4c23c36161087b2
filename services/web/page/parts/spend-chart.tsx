import { counted, formatDollars } from '@agent-cpr/protocol';
import type { VNode } from 'preact';
import type { Spend } from '#api';
import { Empty } from './section.tsx';

export function SpendChart({ spend: { days, limit_usd: limitUsd } }: { spend: Spend }): VNode {
  const today = days.at(-1);
  if (!today || days.every((day) => day.usd === 0 && day.unknown_runs === 0))
    return <Empty text="Nothing spent. Jobs that ask an agent report their cost: see `cpr cron add --help`." />;
  const topUsd = Math.max(limitUsd ?? 0, ...days.map(({ usd }) => usd), 0.01) * 1.05;
  const yOf = (usd: number): number => 100 - (usd / topUsd) * 100;
  const isAtLimit = (usd: number): boolean => limitUsd !== null && usd >= limitUsd;
  return (
    <figure class="spend">
      <figcaption>
        <b>{formatDollars(today.usd)}</b> today
        {limitUsd === null ? ', with no daily limit' : `, of ${formatDollars(limitUsd)}`}
        {today.unknown_runs > 0 && `, and ${counted(today.unknown_runs, 'run')} of unknown cost`}{' '}
        {isAtLimit(today.usd) && <span class="tag bad">limit reached</span>}
      </figcaption>
      <svg viewBox={`0 0 ${days.length} 100`} preserveAspectRatio="none" role="img" aria-label="Spend per day">
        {days.map(({ day, usd }, index) => (
          <rect
            key={day}
            class={isAtLimit(usd) ? 'bad' : 'busy'}
            x={index + 0.15}
            width={0.7}
            y={yOf(usd)}
            height={100 - yOf(usd)}
          >
            <title>{`${day}: ${formatDollars(usd)}`}</title>
          </rect>
        ))}
        {limitUsd !== null && <line x1={0} x2={days.length} y1={yOf(limitUsd)} y2={yOf(limitUsd)} />}
      </svg>
      <div class="axis">
        <span>{days[0]?.day}</span>
        {limitUsd !== null && <span>- - daily limit</span>}
        <span>today (UTC)</span>
      </div>
    </figure>
  );
}
