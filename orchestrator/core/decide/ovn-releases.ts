import type { Problem, SchemaId } from '../../../schemas/member-report';

// OVN's rules are in Documentation/intro/install/ovn-upgrades.rst. They bear on ovn-controller, which must
// understand the databases both before and after; the conversion itself may cross any number of releases.

/** Each release with the hashes of its Northbound and Southbound schemas. Versions would mislead: 23.06.4's Southbound has a higher one than 23.09.0's. */
const RELEASES = [
  ['20.03.0', '1b2fbdabf69b', 'cf635183107a'],
  ['20.06.0', 'e00c7b46fe1a', 'bb1dbeb0c5ab'],
  ['20.09.0', 'bb96d1e8db54', 'c87abd733ee3'],
  ['20.12.0', 'ac644c8ac3b5', '32ca3b37cb9b'],
  ['21.03.0', '89c7bc06ffa8', 'dcb0a63dc781'],
  ['21.06.0', '3b78406561ee', '09abb1a21393'],
  ['21.09.0', '94b15b062695', '831dfbb14900'],
  ['21.12.0', 'e5113f8ca852', 'a0c085a86b82'],
  ['22.03.0', '0dccc2f3d85b', 'a0c085a86b82'],
  ['22.06.0', '9b7507f22aa7', '349497ba4963'],
  ['22.09.0', '9b7507f22aa7', 'abed78c5b7da'],
  ['22.12.0', '9f8348bc97ef', 'f87a040caa16'],
  ['23.03.0', '9f8348bc97ef', 'f87a040caa16'],
  ['23.06.0', '7206585c8f23', '1e6167c9bc0f'],
  ['23.06.4', '7206585c8f23', 'ea616e9df280'],
  ['23.09.0', '2c2fdf05f10d', '1c3743ad4b96'],
  ['23.09.3', '2c2fdf05f10d', '20e3ce651640'],
  ['23.09.4', '2c2fdf05f10d', 'ae5076739ba3'],
  ['24.03.0', '9365cad252ec', 'ec6f8128eb4d'],
  ['24.09.0', '425c62c3ae25', '19ae3380a609'],
  ['25.03.0', '7c2ca3554bf5', '2b3e33222c11'],
  ['25.09.0', '6b4ab14602c8', 'a1537ab774f5'],
  ['26.03.0', 'd09479bcde24', '2d3287355f5d'],
] as const;

/** A release's year and month as one number, such as 2403. */
type Series = number;

const FIRST_LONG_TERM = 2203;
const TWO_YEARS = 200;

function readSeries(version: string | undefined): Series | undefined {
  const [, year, month] = /^(\d\d)\.(03|06|09|12)(?:\.(?!9\d)\d+\b.*)?$/.exec(version ?? '') ?? [];
  return Number(year) >= 20 ? Number(year) * 100 + Number(month) : undefined;
}

const spell = (series: Series): string => (series / 100).toFixed(2);

const nextLongTerm = (series: Series): Series =>
  FIRST_LONG_TERM + TWO_YEARS * Math.max(0, Math.floor((series - FIRST_LONG_TERM) / TWO_YEARS) + 1);

const isLongTerm = (series: Series): boolean => nextLongTerm(series - 1) === series;

/**
 * Takes ovn-northd's versions, such as 23.03.1. One that is unknown, or lies between releases, gives no warning.
 * A jump may show only in mid-update, so its advice holds whether or not the ovn-controllers are updated by then.
 */
export function warnOfJump(
  fromVersion: string | undefined,
  toVersion: string | undefined,
): Problem | undefined {
  const [from, to] = [readSeries(fromVersion), readSeries(toVersion)];
  if (from === undefined || to === undefined || from === to) return undefined;
  if (to < from) {
    const why = `OVN ${spell(to)} is older than ${spell(from)}, and OVN's upgrade rules cover no way back`;
    return { code: 'version-downgrade', why };
  }
  const limit = nextLongTerm(from);
  if (to === limit || (isLongTerm(from) && to < limit)) return undefined;
  const supported = `${isLongTerm(from) ? 'up to' : 'to'} the next long-term release, ${spell(limit)}`;
  return {
    code: 'version-jump',
    why: `OVN supports a rolling upgrade from ${spell(from)} only ${supported}, not to ${spell(to)}; before the master moves, set external_ids:ovn-match-northd-version=true on every ovn-controller, so that each keeps its flows while its release is not northd's`,
  };
}

/** The releases that shipped exactly these schemas. Two may share them. */
export function recogniseReleases(nb: SchemaId | undefined, sb: SchemaId | undefined): string[] {
  return RELEASES.filter(([, nbHash, sbHash]) => nbHash === nb?.hash && sbHash === sb?.hash).map(
    ([release]) => release,
  );
}

/** Warns only if every release that the schemas could be of calls for it. */
export function warnOfSchemaJump(
  databases: { key: string; from: SchemaId; to: SchemaId }[],
): Problem | undefined {
  const [nb, sb] = ['nb', 'sb'].map((key) => databases.find((database) => database.key === key));
  const [older, newer] = [recogniseReleases(nb?.from, sb?.from), recogniseReleases(nb?.to, sb?.to)];
  const warnings = older.flatMap((from) => newer.map((to) => warnOfJump(from, to)));
  return warnings.includes(undefined) ? undefined : warnings.at(-1);
}
