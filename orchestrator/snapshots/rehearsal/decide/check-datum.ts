import { formatJson } from '../../../../schemas/json';
import type { BaseType, Column } from '../../../../schemas/ovsdb-schema';
import type { Blocker } from '../../../../schemas/rehearsal';
import { elementsOf, isMap, uuidOf } from '../../../../schemas/datum';

// What ovsdb-tool checks as it reads a datum under the new schema. It never checks a default, which no file holds.

export type Violation = Pick<Blocker, 'rule' | 'why'>;

type Check = (held: unknown) => Violation | undefined;

const HAS_TYPE: Record<BaseType['type'], (atom: unknown) => boolean> = {
  // ovsdb-tool reads a real with no fraction as an integer.
  integer: (atom) => typeof atom === 'bigint' || (Number.isInteger(atom) && Math.abs(Number(atom)) < 2 ** 63),
  real: (atom) => typeof atom === 'bigint' || typeof atom === 'number',
  boolean: (atom) => typeof atom === 'boolean',
  string: (atom) => typeof atom === 'string',
  uuid: (atom) => uuidOf(atom) !== undefined,
};

function breakBounds(amount: number | bigint, { min, max }: BaseType): string | undefined {
  if (min !== undefined && amount < min) return `the least allowed is ${String(min)}`;
  return max !== undefined && amount > max ? `the most allowed is ${String(max)}` : undefined;
}

function checkBounds(name: string, atom: unknown, newer: BaseType): Violation | undefined {
  if (typeof atom === 'number' || typeof atom === 'bigint') {
    const bound = breakBounds(atom, newer);
    if (bound) return { rule: 'range', why: `${name} holds ${String(atom)}, and ${bound}` };
  }
  if (typeof atom === 'string' && (newer.min !== undefined || newer.max !== undefined)) {
    const { length } = Array.from(atom);
    const bound = breakBounds(length, newer);
    if (bound) return { rule: 'length', why: `${name} holds text of length ${length}, and ${bound}` };
  }
  return undefined;
}

/** Made once for a column, since an enum may have as many members as the table has rows. */
function prepareEnumCheck(name: string, older: BaseType | undefined, members: string[]): Check {
  const [allowed, listed] = [new Set(members), members.join(', ')];
  return (atom) => {
    if (allowed.has(formatJson(atom))) return undefined;
    // Free text may be a secret. A member of the old schema's list cannot be.
    const value = typeof atom === 'string' && !older?.enum ? 'a value' : formatJson(atom);
    return { rule: 'enum', why: `${name} holds ${value}, which is not one of ${listed}` };
  };
}

function prepareAtomCheck(name: string, older: BaseType | undefined, newer: BaseType): Check {
  const checkEnum = newer.enum && prepareEnumCheck(name, older, newer.enum);
  return (atom) => {
    if (!HAS_TYPE[newer.type](atom))
      return {
        rule: 'type',
        why: `${name} holds a value of type ${older?.type ?? 'unknown'}, and must be ${newer.type}`,
      };
    return checkEnum?.(atom) ?? checkBounds(name, atom, newer);
  };
}

export function prepareDatumCheck(name: string, older: Column | undefined, newer: Column): Check {
  const checkKey = prepareAtomCheck(name, older?.key, newer.key);
  const checkValue = newer.value && prepareAtomCheck(name, older?.value, newer.value);
  return (datum) => {
    if (datum === undefined) return undefined;
    if (isMap(datum) !== (newer.value !== undefined))
      return {
        rule: 'type',
        why: `${name} holds a value, and ${newer.value ? 'becomes' : 'is no longer'} a map`,
      };
    const elements = elementsOf(datum, newer);
    if (newer.max !== 'unlimited' && elements.length > newer.max)
      return {
        rule: 'size',
        why: `${name} holds ${elements.length} values, and the most allowed is ${newer.max}`,
      };
    for (const [key, value] of elements) {
      const violation = checkKey(key) ?? checkValue?.(value);
      if (violation) return violation;
    }
    return undefined;
  };
}
