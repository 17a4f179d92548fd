import { expect, test } from 'vitest';
import {
  findDueIn,
  deriveStatus,
  fingerprint,
  keepCurrent,
} from '../../../../../orchestrator/snapshots/locations/decide/status';
import { UNCONFIGURED } from '../../../../../orchestrator/snapshots/locations/registry';
import { parseRecords } from '../../../../../orchestrator/snapshots/private-record';
import { diagnose } from '../../../../../orchestrator/inspect/status/decide/diagnose';
import { formatStatus } from '../../../../../orchestrator/inspect/status/format';
import { Locations, type Phase, type S3Location, Validation } from '../../../../../schemas/location';
import { readRecord } from '../../../../../schemas/record';
import { buildCluster } from '../../../observed';

const LOCAL = UNCONFIGURED.locations[0]!;
const FAR: S3Location = {
  name: 'far',
  kind: 's3',
  endpoint: 'https://s3.example.net',
  bucket: 'ovn',
  prefix: 'a',
  region: 'r',
  addressing: 'virtual',
};
const online = ['n1', 'n2'];
const place = { hosts: online.map((node) => ({ node, online: true })), isDefault: false };

/** Each is a phase and a time, for n1 and then n2. */
const verdicts = (...given: string[]) =>
  new Map(
    given.map((each, index) => {
      const [phase, time] = each.split(' ');
      const reason = phase === 'Available' ? undefined : 'broken';
      return [
        online[index]!,
        { format: 1, of: '', phase: phase as Phase, reason, time: Number(time) } as const,
      ];
    }),
  );

test.for([
  [[], 'Unverified', 'not validated yet'],
  [['Available 1', 'Available 1'], 'Available', null],
  [['Available 1', 'Unavailable 1'], 'Available', 'n2: broken'],
  [['Unavailable 1'], 'Unavailable', 'n1: broken; n2: not validated yet'],
  [['Unverified 1', 'Unverified 1'], 'Unverified', 'n1: broken; n2: broken'],
] as const)('a directory with %j is %s', ([given, phase, reason]) => {
  expect(deriveStatus(LOCAL, verdicts(...given), place)).toMatchObject({ phase, reason });
});

test('a bucket is what it was last found to be', () => {
  expect(deriveStatus(FAR, verdicts('Available 1000', 'Unavailable 2000'), place)).toMatchObject({
    where: 'https://ovn.s3.example.net/a',
    phase: 'Unavailable',
    lastValidationTime: '1970-01-01T00:00:02.000Z',
  });
});

test.for([
  ['never validated', FAR, [], 60, 0],
  ['unset, so the default', FAR, ['Available 90'], 60, 44],
  ['unset, with a default of never', FAR, [], 0, Infinity],
  ['its own', { ...FAR, validationFrequency: 15 }, ['Unavailable 90'], 0, 4],
  ['0', { ...FAR, validationFrequency: 0 }, [], 60, Infinity],
  ['overdue', FAR, ['Available 40'], 60, 0],
  ['validated by a clock that is ahead', FAR, ['Available 999'], 60, 0],
  ['a node that has not been', LOCAL, ['Available 90'], 60, 0],
  ["the oldest of a directory's nodes", LOCAL, ['Available 90', 'Unverified 70'], 60, 24],
] as const)('when validation is due: %s', ([, location, given, defaultFrequency, wait]) => {
  expect(findDueIn(location, verdicts(...given), { online, now: 100, defaultFrequency })).toBe(wait);
});

test('a verdict counts only for the place that it was reached on', () => {
  const verdict = { format: 1, of: fingerprint(FAR), phase: 'Available', time: 1 };
  const value = Buffer.from(JSON.stringify(verdict)).toString('base64url');
  const output = [`n1" value="${value}`, 'n2" value="', 'n3" value="junk']
    .map((each) => `name="x" host="${each}"\n`)
    .join('');
  const found = parseRecords(Validation, output);
  expect([...keepCurrent(found, { ...FAR, validationFrequency: 5 })]).toEqual([['n1', verdict]]);
  expect(keepCurrent(found, { ...FAR, bucket: 'other' }).size).toBe(0);
});

test('status counts locations and names the broken ones, which leave the cluster healthy', () => {
  const status = diagnose(buildCluster(), undefined, {
    locations: [
      deriveStatus(LOCAL, verdicts('Available 1', 'Unavailable 1'), place),
      deriveStatus(FAR, verdicts('Unavailable 1'), place),
    ],
  });
  expect(status).toMatchObject({ health: 'healthy', converged: true });
  expect(status.notes.map(({ code, node }) => [code, node])).toEqual([
    ['location-unavailable', 'n2'],
    ['location-unavailable', null],
  ]);
  expect(formatStatus(status)).toContain('Snapshot locations: 1 Available, 1 Unavailable, 0 Unverified');
  expect(diagnose(buildCluster(), undefined, { locations: null })).toMatchObject({
    locations: null,
    notes: [{ code: 'locations-unreadable' }],
  });
});

// Every later release must read these texts: never edit them.
test.for([
  [
    Locations,
    '{"format":1,"default":"far","locations":[{"name":"local","kind":"directory","path":"/a","copies":2},{"name":"far","validationFrequency":0,"kind":"s3","endpoint":"https://s3.example.net","bucket":"ovn","prefix":"a/b","region":"r","addressing":"path","credentialsFile":"/c","profile":"p","caFile":"/d"}]}',
  ],
  [
    Validation,
    '{"format":1,"of":"0123456789ab","phase":"Unavailable","reason":"broken","time":1767225600000}',
  ],
] as const)('what format 1 stored opens whole (%#)', ([definition, text]) => {
  expect(readRecord<unknown>(definition, text)).toEqual({ kind: 'read', value: JSON.parse(text) });
});
