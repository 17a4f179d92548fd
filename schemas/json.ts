import { isInteger, isSafeNumber, parse, stringify } from 'lossless-json';

const MAY_OVERFLOW = /\d{16}/;

/** Like JSON.parse, but OVSDB's 64-bit integers come back as bigint where a number would round them. */
export function parseJson(text: string): unknown {
  if (!MAY_OVERFLOW.test(text)) return JSON.parse(text);
  return parse(text, null, (digits) =>
    isInteger(digits) && !isSafeNumber(digits) ? BigInt(digits) : Number(digits),
  );
}

export function formatJson(value: unknown, indent?: number): string {
  try {
    // It needs a fraction of the time and the memory, but refuses a bigint.
    return JSON.stringify(value ?? null, undefined, indent);
  } catch {
    return stringify(value, undefined, indent) ?? 'null';
  }
}
