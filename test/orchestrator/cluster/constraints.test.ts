import { describe, expect, test } from 'vitest';
import { readCib } from '../../../orchestrator/cluster/cib';
import { addConstraints, constraintId, removeConstraints } from '../../../orchestrator/cluster/constraints';
import { observe } from '../../../orchestrator/cluster/observe';
import { runTool } from '../../../orchestrator/cluster/tools';
import { buildCib, buildClone, HAS_PACEMAKER, useCib } from '../cib-file';

const resources = buildClone('ovn');
const handOver = [
  { kind: 'hand-over-from' as const, node: 'n1' },
  { kind: 'hand-over-to' as const, node: 'n2' },
];

test("a node's name cannot break out of an id", () => {
  expect(constraintId('ovn', { kind: 'keep-out', node: "a.b' or '1" })).toMatch(
    /^baton-keep-out-ovn-a\.b\w+$/,
  );
});

describe.skipIf(!HAS_PACEMAKER)("on a CIB file (needs Pacemaker's tools)", () => {
  test.each(['3.2', '3.7'])(
    "Baton's come and go, and an operator's stay, under schema %s",
    async (schema) => {
      const constraints =
        '<rsc_location id="baton-mine" rsc="ovn-clone" node="n1" role="Master" score="-INFINITY"/>';
      useCib(buildCib({ resources, constraints, schema }));
      const { cib, resource } = await observe(undefined);
      expect(await addConstraints(cib, resource, handOver)).toBe(true);
      expect((await observe(undefined)).cluster).toMatchObject({
        constraints: handOver,
        placements: [{ id: 'baton-mine' }],
      });

      await removeConstraints('ovn', handOver);
      await removeConstraints('ovn', handOver);
      expect((await observe(undefined)).cluster).toMatchObject({
        constraints: [],
        placements: [{ id: 'baton-mine' }],
      });
    },
  );

  test('nothing is added once the status has changed since it was observed', async () => {
    useCib(buildCib({ resources }));
    const { cib, resource } = await observe(undefined);
    await runTool('crm_attribute', [
      '--node',
      'n2',
      '--lifetime',
      'reboot',
      '--name',
      'master-ovn',
      '--update',
      '1000',
    ]);
    expect(await addConstraints(cib, resource, handOver)).toBe(false);
    expect((await readCib()).text).not.toContain('hand-over');
  });
});
