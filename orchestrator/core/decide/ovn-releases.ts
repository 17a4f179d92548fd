import type { Problem, SchemaId } from '../../../schemas/member-report';

// OVN's rules are in Documentation/intro/install/ovn-upgrades.rst. They bear on ovn-controller, which must
// understand the databases both before and after; the conversion itself may cross any number of releases.

/**
 * Each release with the hashes of its Northbound and Southbound schemas, as shipped and as a RAFT cluster holds them.
 * Versions would mislead: 23.06.4's Southbound has a higher one than 23.09.0's.
 */
const RELEASES = [
  ['20.03.0', '1b2fbdabf69b', 'cf635183107a', 'df24162f09cd', 'c6958b4230b5'],
  ['20.06.0', 'e00c7b46fe1a', 'bb1dbeb0c5ab', 'db8640cdf537', '7fffcd5ae281'],
  ['20.09.0', 'bb96d1e8db54', 'c87abd733ee3', '09fb9cd71616', 'bda7c8419796'],
  ['20.12.0', 'ac644c8ac3b5', '32ca3b37cb9b', 'e4b319551d5d', '31019a4ad43c'],
  ['21.03.0', '89c7bc06ffa8', 'dcb0a63dc781', '767c1d68553d', '58ffd291ecd4'],
  ['21.06.0', '3b78406561ee', '09abb1a21393', 'cdf82996e9c3', '2f97bbe9a75b'],
  ['21.09.0', '94b15b062695', '831dfbb14900', '2d9b928efb8c', '3d737d735f56'],
  ['21.12.0', 'e5113f8ca852', 'a0c085a86b82', '6e56e0531d4b', '723308e55fd9'],
  ['22.03.0', '0dccc2f3d85b', 'a0c085a86b82', 'd9833c1d2b6e', '723308e55fd9'],
  ['22.06.0', '9b7507f22aa7', '349497ba4963', 'a1d3721125bf', '15c5a388d108'],
  ['22.09.0', '9b7507f22aa7', 'abed78c5b7da', 'a1d3721125bf', 'f36f94ff4fc2'],
  ['22.12.0', '9f8348bc97ef', 'f87a040caa16', 'fc8495f29cad', '223ca818d81e'],
  ['23.03.0', '9f8348bc97ef', 'f87a040caa16', 'fc8495f29cad', '223ca818d81e'],
  ['23.06.0', '7206585c8f23', '1e6167c9bc0f', '58c22d64bae0', '49d9a4771afc'],
  ['23.06.4', '7206585c8f23', 'ea616e9df280', '58c22d64bae0', '1099d0f43532'],
  ['23.09.0', '2c2fdf05f10d', '1c3743ad4b96', 'ee1ea089bc42', 'db142b288125'],
  ['23.09.3', '2c2fdf05f10d', '20e3ce651640', 'ee1ea089bc42', 'b3eee7bc3c16'],
  ['23.09.4', '2c2fdf05f10d', 'ae5076739ba3', 'ee1ea089bc42', '1956f27b7450'],
  ['24.03.0', '9365cad252ec', 'ec6f8128eb4d', '0a48ce97999c', '78a9acf68d91'],
  ['24.09.0', '425c62c3ae25', '19ae3380a609', 'edbc246076f3', 'dafe4ae228af'],
  ['25.03.0', '7c2ca3554bf5', '2b3e33222c11', 'd1c3d530cf2c', '34bf8e0c6a88'],
  ['25.09.0', '6b4ab14602c8', 'a1537ab774f5', 'f13c4bc5222e', '34e4d56b1dea'],
  ['26.03.0', 'd09479bcde24', '2d3287355f5d', '52e7a844950a', '22de48ecb6ce'],
] as const;

/** A release's year and month as one number, such as 2403. */
export type Series = number;

const FIRST_LONG_TERM = 2203;
const TWO_YEARS = 200;

export function readSeries(version: string | undefined): Series | undefined {
  const [, year, month] = /^(\d\d)\.(03|06|09|12)(?:\.(?!9\d)\d+\b.*)?$/.exec(version ?? '') ?? [];
  return Number(year) >= 20 ? Number(year) * 100 + Number(month) : undefined;
}

const ALL_SERIES = RELEASES.flatMap(([release]) => readSeries(release) ?? []);

export const spell = (series: Series): string => (series / 100).toFixed(2);

const nextLongTerm = (series: Series): Series =>
  FIRST_LONG_TERM + TWO_YEARS * Math.max(0, Math.floor((series - FIRST_LONG_TERM) / TWO_YEARS) + 1);

const isLongTerm = (series: Series): boolean => nextLongTerm(series - 1) === series;

/** Whether OVN supports updating the ovn-controllers from one to the other while the central nodes stay. */
export function isRolling(from: Series, to: Series): boolean {
  const limit = nextLongTerm(from);
  return to === from || to === limit || (isLongTerm(from) && from < to && to < limit);
}

/**
 * Takes ovn-northd's versions, such as 23.03.1. One that is unknown, or lies between releases, gives no warning.
 * A jump may show only in mid-update, so its advice holds whether or not the ovn-controllers are updated by then.
 */
export function warnOfJump(
  fromVersion: string | undefined,
  toVersion: string | undefined,
): Problem | undefined {
  const [from, to] = [readSeries(fromVersion), readSeries(toVersion)];
  if (from === undefined || to === undefined || isRolling(from, to)) return undefined;
  if (to < from) {
    const why = `OVN ${spell(to)} is older than ${spell(from)}, and OVN's upgrade rules cover no way back`;
    return { code: 'version-downgrade', why };
  }
  const limit = nextLongTerm(from);
  const supported = `${isLongTerm(from) ? 'up to' : 'to'} the next long-term release, ${spell(limit)}`;
  return {
    code: 'version-jump',
    why: `OVN supports a rolling upgrade from ${spell(from)} only ${supported}, not to ${spell(to)}; before the master moves, set external_ids:ovn-match-northd-version=true on every ovn-controller, so that each keeps its flows while its release is not northd's`,
  };
}

/** The releases that shipped exactly these schemas. Two may share them. */
export function recogniseReleases(nb: SchemaId | undefined, sb: SchemaId | undefined): string[] {
  return RELEASES.filter(([, ...hashes]) =>
    [0, 2].some((at) => hashes[at] === nb?.hash && hashes[at + 1] === sb?.hash),
  ).map(([release]) => release);
}

/**
 * Each key that an ovn-controller puts in its chassis's `other_config`, with the oldest release that has it by a
 * backport, and the first that always has it; in the order of the former. Some values depend on Open vSwitch, so only
 * the key counts.
 */
export const CONTROLLER_KEYS = new Map<string, [backported: Series, always: Series]>([
  ['port-up-notif', [2103, 2103]],
  ['ct-no-masked-label', [2112, 2206]],
  ['ovn-ct-lb-related', [2203, 2303]],
  ['mac-binding-timestamp', [2209, 2209]],
  ['fdb-timestamp', [2309, 2309]],
  ['ls-dpg-column', [2309, 2403]],
  ['ct-commit-nat-v2', [2309, 2403]],
  ['ct-commit-to-zone', [2403, 2409]],
  ['ct-next-zone', [2403, 2503]],
  ['ct-state-save', [2403, 2509]],
  ['ovn-sample-with-registers', [2409, 2409]],
  ['ct-label-flush', [2503, 2503]],
  // The server cannot be asked whether it is missing.
  ['ovn-evpn-local-ip', [2509, Infinity]],
]);

/** An older ovn-controller may act on a new northd's flows before it heeds its pin. */
export const FIRST_SAFELY_PINNED: Series = 2112;

export interface ReleaseRange {
  atLeast?: Series;
  olderThan?: Series;
}

/** A later release may drop an early key, so one that is missing counts only above the newest that is there. */
export function boundController(keys: string[]): ReleaseRange {
  const atLeast = keys.reduce((newest, key) => Math.max(newest, CONTROLLER_KEYS.get(key)?.[0] ?? 0), 0);
  if (atLeast === 0) return {};
  let olderThan: Series | undefined;
  for (const [key, [, always]] of CONTROLLER_KEYS)
    if (always > atLeast && always < (olderThan ?? Infinity) && !keys.includes(key)) olderThan = always;
  return { atLeast, olderThan };
}

/** Whether no release in the range has a rolling upgrade to `to`. */
export function isTooFar({ atLeast, olderThan }: ReleaseRange, to: Series): boolean {
  if (atLeast === undefined || olderThan === undefined || olderThan > to) return false;
  return !ALL_SERIES.some((series) => series >= atLeast && series < olderThan && isRolling(series, to));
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
