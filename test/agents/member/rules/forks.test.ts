import { expect, test } from 'vitest';
import { approachSuspect, isSuspect } from '../../../../agents/member/rules/forks';
import type { SuspectLabel } from '../../../../schemas/lost-writes';
import { ADOPTED_TAG } from '../../../../schemas/names';
import { backup, master, placed, reporting } from './build';

const COPY = placed('3.0', { forks: ['2.4', '1.1'] });
const AFTER_BUNDLE = placed('2.0', { forks: ['1.0'] });
AFTER_BUNDLE.record.forks[0]!.tag = `${ADOPTED_TAG}-1`;
const unplaced = (hasContent: boolean) => ({ kind: 'unplaced' as const, hasContent });
const fork = (tag: string) => ({ tag, marks: [] });

test.each([
  ['of this history', placed('2.4'), COPY, true],
  ['that a restore replaced', placed('2.4', { history: 'other' }), COPY, false],
  ['that an adoption replaced', unplaced(true), placed('1.0'), false],
  ["that a bundle's adoption replaced", unplaced(true), AFTER_BUNDLE, false],
  ['that has lost its position', unplaced(true), COPY, true],
])('whether a file %s is a suspect', (_, old, copy, expected) => {
  expect(isSuspect(old, copy)).toBe(expected);
});

test.each<[string, Partial<SuspectLabel>, string[], boolean, object]>([
  ['waits for the master to tell its fork', {}, [], false, { kind: 'wait' }],
  ['does without it in the end', {}, [], true, { kind: 'compare', wasMaster: true }],
  [
    'takes the fork of the next term',
    { copy: placed('1.1') },
    ['t3', 't2'],
    false,
    { kind: 'compare', fork: fork('t2'), wasMaster: true },
  ],
  [
    'waits for no earlier master',
    { copy: placed('1.1') },
    ['t3'],
    false,
    { kind: 'compare', wasMaster: true },
  ],
  [
    'has no fork if it shares no term',
    { copy: placed('9.0') },
    ['t3'],
    false,
    { kind: 'compare', wasMaster: false },
  ],
  [
    'is compared again once the fork is told',
    { holds: 'unknown' },
    ['t3'],
    true,
    { kind: 'compare', fork: fork('t3'), wasMaster: true },
  ],
  ['is not compared again without it', { holds: 'unknown' }, [], true, { kind: 'leave' }],
  ['is not compared twice with it', { holds: 'unknown', hadFork: true }, ['t3'], true, { kind: 'leave' }],
  [
    'takes the fork of the last term that it shares',
    { copy: placed('9.0', { forks: ['2.4'] }) },
    ['t3'],
    false,
    { kind: 'compare', fork: fork('t3'), wasMaster: false },
  ],
  [
    'answers only for its own term if the rest is proved',
    { copy: placed('9.0', { forks: ['1.0'] }) },
    [],
    false,
    { kind: 'compare', wasMaster: false, ownTerm: 't9' },
  ],
  ['stays lost', { holds: 'lost' }, ['t3'], true, { kind: 'leave' }],
  ['goes if its master still serves', { copy: placed('3.0') }, [], false, { kind: 'clear' }],
  ["goes if it is a package's first", { copy: unplaced(false) }, [], false, { kind: 'clear' }],
])('a suspect %s', (_, changes, told, isOverdue, approach) => {
  const teller = reporting('b', COPY, { databases: { nb: { peerPort: 1, forks: told.map(fork) } } });
  const observed = backup({ copy: COPY }, { peers: [master('a', COPY), teller] });
  const label: SuspectLabel = {
    format: 1,
    holds: 'pending',
    rows: {},
    copy: placed('2.4'),
    wasMaster: true,
    hadFork: false,
  };
  expect(approachSuspect(observed, observed.databases[0]!, { ...label, ...changes }, isOverdue)).toEqual(
    approach,
  );
});
