import { expect, test } from 'vitest';
import { listInstalledChanges } from '../../../../../orchestrator/core/update/decide/installed';
import { checkInstalled } from '../../../../../orchestrator/operations/update/decide/schema-gate';
import { isSameInstallation, readInstallation } from '../../../../../schemas/installation';
import { buildReport } from '../../../observed';

const compare = (before, after) =>
  listInstalledChanges(readInstallation(before, ''), readInstallation(after, ''));

test('lists the schemas and versions that a command changed', () => {
  const after = buildReport(
    { installed: { ovs: '3.5.0', northd: '23.03.1', baton: '0.1.0' } },
    { installed: 'new' },
  );
  expect(compare(buildReport(), after)).toEqual([
    'nb schema 1.0.0 -> 2.0.0',
    'sb schema 1.0.0 -> 2.0.0',
    'OVS 3.1.0 -> 3.5.0',
  ]);
  expect(compare(after, after)).toEqual([]);
});

test('two schemas with one version are told apart by hash', () => {
  const [before, after] = ['a', 'b'].map((installed) => buildReport({}, { installed }));
  expect(compare(before!, after!)[0]).toBe('nb schema 2.0.0 #a -> 2.0.0 #b');
});

test('a node that lost a schema file does not pass', () => {
  const report = buildReport({ databases: { sb: { peerPort: 6644 } } });
  expect(checkInstalled('n2', report, [])).toMatchObject({ code: 'no-installed-schema' });
});

test('a new image is a change by itself', () => {
  const [before, after] = ['1a', '2b'].map((image) => buildReport({ installed: { ovs: '3.1.0', image } }));
  expect(compare(before, after)).toEqual(['image 1a -> 2b']);
  expect(isSameInstallation(readInstallation(before!, ''), readInstallation(after!, ''))).toBe(false);
});
