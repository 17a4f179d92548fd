import { describe, expect, test } from 'vitest';
import { constraintId } from '../../../../agents/lib/cib/own-constraints';
import { pacemaker } from '../../../../orchestrator/backends/pacemaker/backend';
import { patchCib, readCib } from '../../../../orchestrator/backends/pacemaker/cib';
import { observe } from '../../../../orchestrator/backends/pacemaker/observe';
import { runTool } from '../../../../orchestrator/nodes/tools';
import { buildCib, buildClone, HAS_PACEMAKER, useCib } from '../../cib-file';

const resources = buildClone('ovn');

test("a node's name cannot break out of an id", () => {
  expect(constraintId('ovn', { kind: 'keep-out', node: "a.b' or '1" })).toMatch(
    /^baton-keep-out-ovn-a\.b\w+$/,
  );
});

describe.skipIf(!HAS_PACEMAKER)("on a CIB file (needs Pacemaker's tools)", () => {
  test.each(['3.2', '3.7'])(
    "a keep-out comes and goes, and an operator's ban stays, under schema %s",
    async (schema) => {
      const constraints =
        '<rsc_location id="baton-mine" rsc="ovn-clone" node="n1" role="Master" score="-INFINITY"/>';
      useCib(buildCib({ resources, constraints, schema }));
      const before = await observe(undefined);
      expect(pacemaker.bringBack(before, 'n1')).toEqual([]);
      expect(await patchCib(before.cib, pacemaker.takeOut(before, 'n1'))).toBe(true);

      const during = await observe(undefined);
      expect(during.cluster).toMatchObject({
        constraints: [{ kind: 'keep-out', node: 'n1' }],
        placements: [{ id: 'baton-mine' }],
      });
      expect(pacemaker.takeOut(during, 'n1')).toEqual([]);
      expect(await patchCib(during.cib, pacemaker.bringBack(during, 'n1'))).toBe(true);
      expect((await observe(undefined)).cluster).toMatchObject({
        constraints: [],
        placements: [{ id: 'baton-mine' }],
      });
    },
  );

  test('nothing is added once the status has changed since it was observed', async () => {
    useCib(buildCib({ resources }));
    const seen = await observe(undefined);
    await runTool('crm_attribute', '--node n2 --lifetime reboot --name master-ovn --update 1000'.split(' '));
    expect(await patchCib(seen.cib, pacemaker.takeOut(seen, 'n2'))).toBe(false);
    expect((await readCib()).text).not.toContain('keep-out');
  });
});
