import { isUtf8 } from 'node:buffer';

/** The text of a file, with its BOM. Decoding that would lose bytes gives undefined. */
export const exactText = (bytes: Buffer): string | undefined => (isUtf8(bytes) ? bytes.toString() : undefined);
