import { describe, expect, test } from 'vitest';
import { type Cib, listIds } from '../../../../agents/lib/cib/cib';
import { withParameter } from '../../../../agents/lib/cib/parking';
import { readStickiness, requirePrimitive } from '../../../../agents/lib/cib/resources';
import { patchCib, readCib } from '../../../../orchestrator/backends/pacemaker/cib';
import { readMigration } from '../../../../orchestrator/backends/pacemaker/migration';
import { observe } from '../../../../orchestrator/backends/pacemaker/observe';
import {
  banning,
  enteringPacemaker,
  leavingPacemaker,
  tryOut,
} from '../../../../orchestrator/operations/migrate/configuration';
import { type Amendment, listChanges } from '../../../../orchestrator/operations/migrate/run';
import type { Migration } from '../../../../schemas/migration';
import { buildCib, buildSet, HAS_PACEMAKER, listStarts, OPT_IN, useCib } from '../../cib-file';
import { buildMigration } from './build';

const PARAMETERS = { master_ip: '192.0.2.10', listen_on_master_ip_only: 'yes' };
const NO_FENCING = buildSet('cluster_property_set', 'no-fencing', { 'stonith-enabled': 'false' });
const RESOURCES = `
  <clone id="ovn-clone">
    <primitive id="ovn" class="ocf" provider="baton" type="ovndb-servers" description="&quot;a&quot; &amp; &lt;b&gt;">
      ${buildSet('instance_attributes', 'given', PARAMETERS)}
    </primitive>
    ${buildSet('meta_attributes', 'clone-meta', { promotable: 'true' })}
  </clone>
  <primitive id="vip" class="ocf" provider="heartbeat" type="IPaddr2">${buildSet('instance_attributes', 'address', { ip: '192.0.2.10' })}</primitive>
  <primitive id="watch" class="ocf" provider="baton" type="controller"/>
  <primitive id="other" class="ocf" provider="pacemaker" type="Dummy"/>`;
const invite = (id: string) =>
  ['n1', 'n2', 'n3']
    .map((node) => `<rsc_location id="${id}-${node}" rsc="${id}" node="${node}" score="0"/>`)
    .join('');
const CONSTRAINTS = `${invite('ovn-clone')}${invite('vip')}
  <rsc_colocation id="with" rsc="vip" with-rsc="ovn-clone" with-rsc-role="Promoted" score="INFINITY"/>
  <rsc_order id="after" first="ovn-clone" first-action="promote" then="vip" then-action="start"/>`;

async function step(decide: (cib: Cib, record: Migration) => Amendment) {
  const cib = await readCib();
  expect(await patchCib(cib, listChanges(cib, decide(cib, readMigration(cib) ?? buildMigration())))).toBe(
    true,
  );
}
const enter = (cib: Cib, record: Migration) => ({ record, changes: enteringPacemaker(cib, record) });
const readIds = async () =>
  listIds(await readCib())
    .filter((id) => !/^baton-(records|migration)-ovn|^$/.test(id))
    .sort();

describe.skipIf(!HAS_PACEMAKER)("on a CIB file (needs Pacemaker's tools)", () => {
  test.each(['', OPT_IN])('a round trip leaves the configuration as it was, case %#', async (properties) => {
    useCib(buildCib({ resources: RESOURCES, constraints: CONSTRAINTS, properties: properties + NO_FENCING }));
    const before = await readIds();
    await step((cib, record) => banning(cib, record, 'n2'));
    expect((await observe('ovn')).cluster.members).toHaveLength(3);
    expect([listStarts('ovn'), listStarts('vip')]).toEqual([[], ['n2']]);

    await step(leavingPacemaker);
    expect(listStarts('ovn-forwarder')).toEqual(['n2']);
    expect((await readIds()).filter((id) => ['ovn', 'watch', 'ovn-clone-n1', 'other'].includes(id))).toEqual([
      'other',
    ]);
    await expect(observe(undefined)).rejects.toThrow('run: baton migrate --to raft');

    await step((cib, record) =>
      enter(cib, {
        ...record,
        parked: record.parked.map((each) => withParameter(each, 'ovn', 'listen_on_master_ip_only', 'no')),
      }),
    );
    expect(await readIds()).toEqual(before);
    const { cib, resource } = await observe('ovn');
    expect(resource.parameters).toEqual({ ...PARAMETERS, listen_on_master_ip_only: 'no' });
    expect(cib.text).toContain('description="&quot;a&quot; &amp; &lt;b&gt;"');
  });

  test('turning back gives the VIP its constraints again, however often the ban was made', async () => {
    useCib(buildCib({ resources: RESOURCES, constraints: CONSTRAINTS }));
    const before = await readIds();
    await step((cib, record) => banning(cib, record, 'n2'));
    await step((cib, record) => ({ record, changes: enteringPacemaker(cib, { ...record, parked: [] }) }));
    await step((cib, record) => banning(cib, record, 'n2'));
    await step(enter);
    expect(await readIds()).toEqual(before);
  });

  test.each([
    [{ constraints: '<rsc_order id="theirs" first="ovn-clone" then="other"/>' }],
    [
      {
        constraints:
          '<rsc_order id="theirs"><resource_set id="set"><resource_ref id="ovn-clone"/><resource_ref id="vip"/></resource_set></rsc_order>',
      },
    ],
    [{ more: '<tags><tag id="theirs"><obj_ref id="ovn"/></tag></tags>' }],
  ])('what else refers to the resource is refused: %j', async (parts) => {
    useCib(buildCib({ resources: RESOURCES, ...parts }));
    await expect(step(leavingPacemaker)).rejects.toThrow(/theirs must go first.*\[entangled\]/);
  });

  test.each([
    ['', 100],
    [buildSet('meta_attributes', 'theirs', { 'resource-stickiness': '0' }), 100],
    [buildSet('meta_attributes', 'theirs', { 'resource-stickiness': '5' }), 5],
  ])('on RAFT the VIP has a stickiness of its own, and only there, case %#', async (meta, expected) => {
    useCib(buildCib({ resources: RESOURCES.replace('type="IPaddr2">', `$&${meta}`) }));
    const read = async () => readStickiness(requirePrimitive(await readCib(), 'vip'));
    const before = await read();
    await step(leavingPacemaker);
    expect(await read()).toBe(expected);
    await step(enter);
    expect(await read()).toBe(before);
  });

  test("a load balancer's address gets no forwarder", async () => {
    useCib(buildCib({ resources: RESOURCES }));
    await step((cib, record) => leavingPacemaker(cib, { ...record, balanced: true }));
    expect((await readIds()).filter((id) => /^(ovn|vip)/.test(id))).toEqual(['vip']);
  });

  test('a configuration that Pacemaker would not take is refused beforehand', async () => {
    useCib(buildCib());
    const parked = [
      { section: 'constraints' as const, xml: '<rsc_location id="a" rsc="gone" node="n1" score="0"/>' },
    ];
    const cib = await readCib();
    await expect(tryOut(cib, enteringPacemaker(cib, buildMigration({ parked })))).rejects.toThrow(
      '[bad-configuration]',
    );
  });
});
