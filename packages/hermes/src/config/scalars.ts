const TRUE = /^(yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const NULL = /^(~|null|Null|NULL|)$/;
const INTEGER = /^[-+]?(0b[01_]+|0[0-7_]+|0|0x[\da-fA-F_]+|[1-9][\d_]*(:[0-5]?\d)*)$/;
const FLOAT = /^([-+]?\d[\d_]*\.[\d_]*([eE][-+]\d+)?|\.\d[\d_]*([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*)$/;
const NUMBER_CHARS_MAX = 64;

/**
 * What PyYAML makes of unquoted text. It departs from YAML 1.1: y, n and 1e3 stay text.
 * Dates, infinities and integers too large for a number stay text here, as they were typed.
 */
export function plainScalar(text: string): unknown {
  if (NULL.test(text)) return null;
  if (TRUE.test(text) || FALSE.test(text)) return TRUE.test(text);
  if (text.length > NUMBER_CHARS_MAX || !(INTEGER.test(text) || FLOAT.test(text))) return text;
  const digits = text.replace(/^[-+]|_/g, '');
  const size = /^0\d+$/.test(digits)
    ? Number.parseInt(digits, 8)
    : digits.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
  if (!Number.isFinite(size) || (INTEGER.test(text) && !Number.isSafeInteger(size))) return text;
  return text.startsWith('-') && size !== 0 ? -size : size;
}
