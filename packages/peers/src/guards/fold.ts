/** For each Latin letter, the letters of other scripts that pass for it. */
const LOOKALIKES: Record<string, string> = {
  a: 'аαɑᴀ',
  b: 'ʙвь',
  c: 'сϲᴄς',
  d: 'ԁᴅđ',
  e: 'еεᴇҽ',
  f: 'ꜰƒ',
  g: 'ɡɢց',
  h: 'һհʜн',
  i: 'іιıɪɩӏ',
  j: 'јϳᴊ',
  k: 'кκᴋ',
  l: 'ʟłǀ',
  m: 'мᴍ',
  n: 'ոηɴп',
  o: 'оοօᴏσø',
  p: 'рρᴘ',
  q: 'ԛ',
  r: 'гʀ',
  s: 'ѕꜱ',
  t: 'тτᴛ',
  u: 'υսᴜμ',
  v: 'νѵᴠ',
  w: 'ԝωᴡ',
  x: 'хχ',
  y: 'уγүʏ',
  z: 'ᴢ',
  A: 'АΑᎪ',
  B: 'ВΒ',
  C: 'СϹᏟ',
  D: 'ԀᎠ',
  E: 'ЕΕᎬ',
  G: 'ԌᏀ',
  H: 'НΗҺ',
  I: 'ІΙӀ',
  J: 'Ј',
  K: 'КΚ',
  M: 'МΜ',
  N: 'Ν',
  O: 'ОΟՕØ',
  P: 'РΡ',
  R: 'Ꭱ',
  S: 'ЅᏚ',
  T: 'ТΤᎢ',
  U: 'Ս',
  V: 'Ѵ',
  W: 'Ԝ',
  X: 'ХΧ',
  Y: 'УΥҮ',
  Z: 'Ζ',
};
const TAG_OFFSET = 0xe0000;

let latinOf: Map<string, string> | undefined;

/** The text as a model may read it, without Unicode disguise. It is for matching only, and keeps case and lines. */
export function fold(text: string): string {
  const latin = (latinOf ??= new Map(
    Object.entries(LOOKALIKES).flatMap(([letter, others]) => Array.from(others, (other) => [other, letter] as const)),
  ));
  return (
    text
      .replace(/[\u{e0020}-\u{e007e}]/gu, (tag) => String.fromCharCode((tag.codePointAt(0) ?? 0) - TAG_OFFSET))
      // One character at a time: to normalise a long run of marks takes quadratic time.
      .replace(/\P{ASCII}/gu, (char) => Array.from(char.normalize('NFKD'), (part) => latin.get(part) ?? part).join(''))
      .replace(/\r\n?|[\v\f\u0085\u2028\u2029]/g, '\n')
      .replace(/[\p{M}\p{Default_Ignorable_Code_Point}]|(?![\n\t])\p{Cc}/gu, '')
  );
}
