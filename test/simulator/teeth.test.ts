import { expect, test } from 'vitest';
import type { Observed } from '../../agents/lib/protocol/observed';
import type { Step } from '../../agents/lib/protocol/step';
import { searchHistories } from './histories';
import type { Invariant } from './invariants';
import { RULES, type Rules } from './rules';

/** As if every member held what this one does, and the CIB had no floor. */
const ignoreBetterCopies = (observed: Observed): Observed => ({
  ...observed,
  floor: observed.floor && { ...observed.floor, positions: {} },
  peers: [],
});

const neverSetAside = <Any extends { kind: string }>(step: Any) =>
  step.kind === 'drop-previous' ? { ...step, setAside: false } : step;

const openAtOnce = (step: Step): Step =>
  step.code === 'listener-closed' ? { ...step, kind: 'listen', listener: 'peer', open: true } : step;

const BREACHES: [string, Invariant, Partial<Rules>][] = [
  [
    'rule 1, a backup copies on its installed schema',
    'not-converged',
    { chooseCopySchema: ({ installed }) => installed },
  ],
  [
    'rule 2, promote converts to whatever is installed',
    'schema-moved-back',
    { decideSchemaMove: ({ databases }) => ({ kind: 'convert', keys: databases.map(({ key }) => key) }) },
  ],
  [
    'rule 5, the seal does not move the position',
    'write-lost',
    { advanceStep: (record, sealed) => (sealed ? record : RULES.advanceStep(record, false)) },
  ],
  [
    'rule 6, demote leaves the floor where it is',
    'write-lost',
    {
      raiseFloor: (floor, positions, holders) =>
        RULES.raiseFloor(
          floor,
          Object.values(positions).some(({ sealed }) => sealed) ? {} : positions,
          holders,
        ),
    },
  ],
  [
    'rule 6, promote does not check again',
    'write-lost',
    { nextPromoteStep: (observed) => RULES.nextPromoteStep(ignoreBetterCopies(observed)) },
  ],
  [
    'rule 7, no file is set aside',
    'copy-destroyed',
    { nextBackupStep: (observed) => neverSetAside(RULES.nextBackupStep(observed)) },
  ],
  [
    'rule 7, a peer listener opens while others point at it',
    'copy-destroyed',
    { nextBackupStep: (observed) => openAtOnce(RULES.nextBackupStep(observed)) },
  ],
  ['fencing', 'two-masters', { fencing: false }],
];

test.each(BREACHES)('broken: %s; found: %s', { timeout: 300_000 }, (_, invariant, broken) => {
  const { counterExample } = searchHistories({
    rules: { ...RULES, ...broken },
    seed: 1,
    count: 10_000,
    only: invariant,
  });
  console.info(counterExample?.events);
  expect(counterExample?.invariant).toBe(invariant);
});
