import cronstrue from 'cronstrue';

/** A cron line, with any seconds first, in words. */
export function cronInWords(secondsFirst: string): string {
  const fields = secondsFirst.split(' ');
  const [minute = '', hour = ''] = fields.slice(-5);
  const seconds = fields.length > 5 ? (fields[0] ?? '0') : '0';
  const minutes = fields.slice(-5).join(' ');
  try {
    if (Number(seconds) === 0) return wordsOf(minutes);
    if (minute === '*' || /^\d+ \d+ \d+$/.test(`${seconds} ${minute} ${hour}`)) return wordsOf(secondsFirst);
    // Given the whole line, cronstrue would say "every second, every 10 minutes".
    return `${wordsOf(minutes)}; within that minute, ${secondsInWords(seconds)}`;
  } catch {
    return 'by its cron line';
  }
}

function secondsInWords(field: string): string {
  if (/^[\d,]+$/.test(field)) return `at second ${field.replaceAll(',', ' and ')}`;
  return wordsOf(`${field} * * * * *`)
    .replace(/^seconds/, 'at seconds')
    .replaceAll(' past the minute', '');
}

function wordsOf(line: string): string {
  const words = cronstrue.toString(line, { use24HourTimeFormat: true });
  const daily = /^At [\d:]+(,? (and )?[\d:]+)*$/.test(words) ? ' every day' : '';
  return `${words.charAt(0).toLowerCase()}${words.slice(1)}${daily}`;
}
