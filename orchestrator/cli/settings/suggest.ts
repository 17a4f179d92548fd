import { KEYS } from './keys';
import { isShowable, spellPath } from './mistakes';

const squeeze = (key: string): string => key.toLowerCase().replace(/[^a-z]/g, '');

const NEVER_IN_A_FILE = ['yes', 'accept-data-loss', 'allow-no-backup', 'defer'];
const SECTIONS = [...new Set(KEYS.flatMap(({ path }) => (path.length > 1 ? path.slice(0, 1) : [])))];
const PATHS = [...KEYS.map(({ path }) => path), ...SECTIONS.map((name) => [name])];
const SYNONYMS = new Map(
  Object.entries({ command: 'run', cmd: 'run', host: 'via', nodes: 'order', version: 'format' }),
);

const sectionOf = (path: string[]): string => path.slice(0, -1).join();

/** Levenshtein's. */
function distance(from: string, to: string): number {
  let row = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (const letter of from) {
    const above = row;
    let left = Infinity;
    row = above.map((cost, index) => {
      const replaced = (above[index - 1] ?? Infinity) + (letter === to[index - 1] ? 0 : 1);
      return (left = Math.min(cost + 1, left + 1, replaced));
    });
  }
  return row.at(-1) ?? 0;
}

/** 0 for another spelling of the same words, and Infinity for no likeness. */
function measure(typed: string, path: string[]): number {
  const key = squeeze(path.at(-1) ?? '');
  if (typed === key || typed === squeeze(path.join(''))) return 0;
  if (SYNONYMS.get(typed) === key) return 1;
  const edits = Math.abs(typed.length - key.length) > 2 ? Infinity : distance(typed, key);
  if (edits <= 2 && edits < Math.max(typed.length, key.length) * 0.7) return edits;
  return typed.length >= 3 && (key.includes(typed) || typed.includes(key)) ? 3 : Infinity;
}

function suggest(section: string[], key: string): string {
  const isHere = (path: string[]): boolean => sectionOf(path) === section.join();
  const [best] = PATHS.map((path) => ({ path, cost: measure(squeeze(key), path) + (isHere(path) ? 0 : 0.5) }))
    .filter(({ cost }) => cost < Infinity)
    .sort((a, b) => a.cost - b.cost);
  if (!best)
    return `the keys here are ${PATHS.filter(isHere)
      .map((path) => path.at(-1))
      .join(', ')}`;
  const place = best.path.length > 1 ? ` under ${sectionOf(best.path)}` : ' at the top level';
  return `did you mean ${best.path.at(-1) ?? ''}${isHere(best.path) ? '' : place}?`;
}

/** What to say of a key that `section` does not have. */
export function explainUnknown(section: string[], key: string): string {
  const name = spellPath([...section, key]);
  const consent = NEVER_IN_A_FILE.find((flag) => squeeze(flag) === squeeze(key));
  if (consent) return `${name} can never come from a file: decide each time, with --${consent}`;
  if (key === '<<') return 'merge keys (<<) are not supported: write the keys out';
  return `${isShowable(key) ? `${name} is` : 'this line has'} no key that Baton knows; ${suggest(section, key)}`;
}
