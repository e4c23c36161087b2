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
/** A character that stands for a whole phrase is left as it is, so that folding cannot multiply a text. */
const EXPANSION_MAX = 4;
const REMEMBERED_MAX = 10_000;

const folded = new Map<string, string>();

/** The text as a model may read it, without Unicode disguise. It is for matching only, and keeps case and lines. */
export function fold(text: string): string {
  // One character at a time: to normalise a long run of marks takes quadratic time.
  return text.replace(/\r\n?|[\v\f\u0085\u2028\u2029]/g, '\n').replace(/[^ -~\n\t]/gu, (char) => {
    const plain = folded.get(char) ?? foldOne(char);
    if (folded.size < REMEMBERED_MAX) folded.set(char, plain);
    return plain;
  });
}

function foldOne(char: string): string {
  if (/[\u{e0020}-\u{e007e}]/u.test(char)) return String.fromCharCode((char.codePointAt(0) ?? 0) - TAG_OFFSET);
  const bare = char.normalize('NFKD').replace(/[\p{M}\p{Default_Ignorable_Code_Point}\p{Cc}]/gu, '');
  if (bare.length > EXPANSION_MAX) return char;
  return bare.replace(/[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Armenian}\p{sc=Cherokee}]/gu, latinFor);
}

function latinFor(letter: string): string {
  return Object.keys(LOOKALIKES).find((latin) => LOOKALIKES[latin]?.includes(letter)) ?? letter;
}
