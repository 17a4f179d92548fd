import * as path from 'path';
import * as z from 'zod/mini';

// What scripts/simulate.mjs bundles in place of a few pure functions. Each gives the same result sooner, since the
// agents spell the same few paths and parse the same few texts over and over.

interface Memo<Result> {
  next?: Map<unknown, Memo<Result>>;
  result?: Result;
}

/** Few arguments recur for long, so it forgets all once it has computed `most` results. */
export function memoizeBy<Words extends unknown[], Result>(
  compute: (...words: Words) => Result,
  keyOf: (...words: Words) => unknown[],
  most = 500,
) {
  let root: Memo<Result> = {};
  let size = 0;
  return (...words: Words): Result => {
    let memo = root;
    for (const word of keyOf(...words)) {
      const next = (memo.next ??= new Map<unknown, Memo<Result>>());
      memo = next.get(word) ?? next.set(word, {}).get(word)!;
    }
    if (memo.result === undefined && ++size % most === 0) root = {};
    return (memo.result ??= compute(...words));
  };
}

export const memoize = <Words extends unknown[], Result>(
  compute: (...words: Words) => Result,
  most?: number,
) => memoizeBy(compute, (...words) => words, most);

export const join = memoize(path.join.bind(path));
export const dirname = memoize(path.dirname.bind(path));
export const basename = memoize(path.basename.bind(path));
export { isAbsolute, resolve } from 'path';

export const compile = memoize((definition: z.ZodMiniType) => z.compile(definition));

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

/** Whether they would be equal after a trip through JSON, which drops what is undefined. */
export function isSameJson(one: unknown, other: unknown): boolean {
  if (one === other || !isObject(one) || !isObject(other)) return one === other;
  if (Array.isArray(one))
    return (
      Array.isArray(other) &&
      one.length === other.length &&
      one.every((each, at) => isSameJson(each, other[at]))
    );
  let unmatched = 0;
  for (const key in one) {
    const value = one[key];
    if (value === undefined) continue;
    if (!isSameJson(value, other[key])) return false;
    unmatched++;
  }
  for (const key in other) if (other[key] !== undefined) unmatched--;
  return unmatched === 0 && !Array.isArray(other);
}
