import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { listOperations } from '../../../../agents/lib/cib/operations';
import { listPrimitives } from '../../../../agents/lib/cib/resources';
import { readCib } from '../../../../orchestrator/backends/pacemaker/cib';
import { parseSize } from '../../../../orchestrator/cli/commands/doctor';
import { runDoctor } from '../../../../orchestrator/inspect/doctor/doctor';
import { formatDiagnosis } from '../../../../orchestrator/inspect/doctor/format';
import { Diagnosis } from '../../../../schemas/doctor';
import { buildCib, buildSet, HAS_PACEMAKER, readGraph, SHARED_CIBS, useCib } from '../../cib-file';

const pairs = (kind, owner, values: Record<string, string>) =>
  `<${kind} id="${owner}-${kind}">${Object.entries(values)
    .map(([name, value]) => `<nvpair id="${owner}-${name}" name="${name}" value="${value}"/>`)
    .join('')}</${kind}>`;
const meta = (owner, values) => pairs('meta_attributes', owner, values);
const fence = (parameters, more = '') =>
  `<primitive id="fence" class="stonith" type="fence_ipmilan">${pairs('instance_attributes', 'fence', parameters)}${more}</primitive>`;
const vip = (more = '') =>
  `<primitive id="vip" class="ocf" provider="heartbeat" type="IPaddr2">${pairs('instance_attributes', 'vip', { ip: '192.0.2.10' })}${more}</primitive>`;
const ban = (id, node, rsc = 'ovn-clone') =>
  `<rsc_location id="${id}" rsc="${rsc}" node="${node}" score="-INFINITY"${rsc === 'vip' ? '' : ' role="Promoted"'}/>`;

const MASTER_MONITOR = '<op id="m" name="monitor" interval="10s" role="Promoted" timeout="60s"/>';
const SOUND = {
  properties: {},
  fence: fence({ pcmk_host_list: 'n1, N2', pcmk_host_map: 'n3:7' }),
  clone: { promotable: 'true', notify: 'Yes' },
  primitive: {},
  parameters: {},
  ops: `${MASTER_MONITOR}<op id="b" name="monitor" interval="11" timeout="1min"/>`,
  list: '',
  others: '',
  vip: vip(),
  colocation:
    '<rsc_colocation id="c" rsc="vip" with-rsc="ovn-clone" with-rsc-role="Promoted" score="INFINITY"/>',
  order: '<rsc_order id="o" first="ovn-clone" first-action="promote" then="vip" then-action="start"/>',
  locations: '',
  cloneSets: '',
  defaults: '',
  schema: '3.7',
  records: {},
};

function useCluster(changes: object) {
  const it = { ...SOUND, ...changes };
  const clone = `<clone id="ovn-clone"><primitive id="ovn" class="ocf" provider="baton" type="ovndb-servers">
    ${pairs('instance_attributes', 'ovn', { master_ip: '192.0.2.10', ...it.parameters })}${meta('ovn', it.primitive)}
    ${it.list || (it.ops && `<operations>${it.ops}</operations>`)}</primitive>${meta('ovn-clone', it.clone)}${it.cloneSets}</clone>`;
  const { text } = buildCib({
    ...it,
    properties: '',
    resources: it.fence + clone + it.vip + it.others,
    constraints: it.colocation + it.order + it.locations,
  });
  return useCib({
    text: text
      .replace('<crm_config>', `$&${pairs('cluster_property_set', 'options', it.properties)}`)
      .replace('</configuration>', `${it.defaults}$&`),
  });
}

const run = (line) =>
  execSync(line, { stdio: 'pipe', env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` } });

/** Each mend must make its own finding go, and bring no other. */
async function mendAll(options = {}) {
  const { findings } = Diagnosis.parse(await runDoctor(options));
  for (const [index, { mend }] of findings.entries()) {
    // The fence agent need not be installed here.
    run(mend!.replace('FENCE_AGENT FENCE_OPTIONS', 'fence_ipmilan ip=192.0.2.9 --force'));
    expect((await runDoctor(options)).findings.map(({ why }) => why)).toEqual(
      findings.slice(index + 1).map(({ why }) => why),
    );
  }
  return findings.map(({ code, node }) => (node === null ? code : `${code} ${node}`));
}

const optIn = { 'symmetric-cluster': 'false' };
const invite = (rsc, nodes = 'n1 n2 n3', score = '0') =>
  nodes
    .split(' ')
    .map((node) => `<rsc_location id="${rsc}-${node}" rsc="${rsc}" node="${node}" score="${score}"/>`)
    .join('');

const sticky = `<rsc_defaults>${meta('defaults', { 'resource-stickiness': 'INFINITY' })}</rsc_defaults>`;

describe.skipIf(!HAS_PACEMAKER)("on a CIB file (needs Pacemaker's tools)", () => {
  test('a sound cluster has no finding, is not changed, and what needs its nodes is named as unchecked', async () => {
    const file = useCluster({});
    const before = readFileSync(file, 'utf8');
    const diagnosis = await runDoctor({});
    expect(diagnosis).toMatchObject({
      findings: [],
      passed: ['fencing', 'resource', 'monitors', 'vip', 'pins', 'certificates'],
    });
    expect(formatDiagnosis(diagnosis).join('\n')).toMatch(
      /nothing found; not everything[^]*--database-size[^]*saved CIB.*\[units, peer-ports, selinux, disk\]/,
    );
    expect(readFileSync(file, 'utf8')).toBe(before);
  });

  test.each<[string, object, string[]]>([
    ['fencing off', { properties: { 'stonith-enabled': 'No' } }, ['fencing-off']],
    [
      'a stopped device',
      {
        fence: fence({ pcmk_host_list: 'n1 n2 n3' }, meta('fence', { 'target-role': 'Stopped' })),
        locations:
          '<rsc_location id="x" rsc="ovn-clone" node="n2" score="-INFINITY"/><rsc_location id="y" rsc="ovn-clone" node="n3" score="-INFINITY"/>',
      },
      ['fence-device-stopped n1'],
    ],
    [
      'a watchdog',
      { fence: '', properties: { 'have-watchdog': 'true', 'stonith-watchdog-timeout': '10s' } },
      [],
    ],
    ['quorum ignored', { properties: { 'no-quorum-policy': 'Ignore' } }, ['quorum-ignored']],
    [
      "a ban whose rule another resource's constraint shares",
      {
        locations: `<rsc_location id="cli-ban" rsc="ovn-clone"><rule id-ref="cli-rule"/></rsc_location>
          <rsc_location id="theirs" rsc="fence"><rule id="cli-rule" role="Promoted" score="-INFINITY">
            <expression id="e" attribute="#uname" operation="eq" value="n2"/></rule></rsc_location>`,
      },
      ['leftover-ban n2'],
    ],
    ['a frozen partition', { properties: { 'no-quorum-policy': 'freeze' } }, []],
    [
      'a watchdog that is given no time',
      { fence: '', properties: { 'have-watchdog': 'true', 'stonith-watchdog-timeout': '0.5min' } },
      ['no-fence-device'],
    ],
    [
      'an opt-in cluster that invites nothing',
      { properties: optIn },
      ['fence-device-not-invited', 'not-invited', 'vip-not-invited'],
    ],
    [
      'an opt-in cluster with two members',
      {
        properties: optIn,
        locations: invite('fence', 'n3') + invite('ovn-clone', 'n1 n2') + invite('vip', 'n1 n2'),
      },
      [],
    ],
    [
      'an opt-in cluster with no device and no VIP',
      { properties: optIn, fence: '', vip: '', colocation: '', order: '', locations: invite('ovn-clone') },
      ['no-fence-device', 'no-vip'],
    ],
    [
      'an invitation that pins the master',
      {
        properties: optIn,
        locations:
          invite('fence') + invite('ovn-clone') + invite('vip', 'n1', 'INFINITY') + invite('vip', 'n2 n3'),
      },
      ['master-pinned n1'],
    ],
    [
      'notify overruled by a higher score',
      { cloneSets: buildSet('meta_attributes', 'high', { notify: 'false' }, 'score="5"') },
      ['no-notify'],
    ],
    ['no notify', { clone: { promotable: 'true' } }, ['no-notify']],
    [
      'notify on the primitive alone',
      { clone: { promotable: 'true' }, primitive: { notify: 'true' } },
      ['no-notify'],
    ],
    ['notify declined by the primitive', { primitive: { notify: 'false' } }, ['no-notify']],
    [
      'notify by default',
      {
        clone: { promotable: 'true' },
        defaults: `<rsc_defaults>${meta('d', { notify: 'true' })}</rsc_defaults>`,
      },
      [],
    ],
    ['a plain clone', { clone: { notify: 'true' } }, ['not-promotable']],
    ['no operations', { ops: '' }, ['no-master-monitor', 'no-backup-monitor']],
    [
      'no operations, and the old roles',
      { ops: '', schema: '3.2', colocation: '' },
      ['no-master-monitor', 'no-backup-monitor', 'vip-not-colocated'],
    ],
    ['a monitor with no role', { ops: '<op id="b" name="monitor" interval="10s"/>' }, ['no-master-monitor']],
    [
      'a disabled monitor',
      { ops: `${MASTER_MONITOR}<op id="b" name="monitor" interval="11s" enabled="false"/>` },
      ['no-backup-monitor'],
    ],
    [
      'one interval twice',
      { ops: `${MASTER_MONITOR}<op id="b" name="monitor" interval="PT10S" role="Unpromoted"/>` },
      ['no-backup-monitor'],
    ],
    ['no VIP', { vip: '', colocation: '', order: '' }, ['no-vip']],
    ['a loose VIP', { colocation: '', order: '' }, ['vip-not-colocated', 'vip-not-ordered']],
    [
      'a VIP with any member',
      { colocation: '<rsc_colocation id="c" rsc="vip" with-rsc="ovn-clone" score="INFINITY"/>' },
      ['vip-not-colocated'],
    ],
    [
      'a VIP that only prefers the master',
      { colocation: SOUND.colocation.replace('INFINITY', '500') },
      ['vip-not-colocated'],
    ],
    ['a VIP after start', { order: '<rsc_order id="o" first="ovn-clone" then="vip"/>' }, ['vip-not-ordered']],
    [
      'both reversed',
      {
        colocation:
          '<rsc_colocation id="c" rsc="ovn-clone" rsc-role="Promoted" with-rsc="vip" score="INFINITY"/>',
        order: '<rsc_order id="o" first="vip" first-action="start" then="ovn-clone" then-action="promote"/>',
      },
      ['vip-colocation-reversed', 'vip-order-reversed'],
    ],
    [
      'both ways',
      { locations: '<rsc_colocation id="r" rsc="ovn-clone" with-rsc="vip" score="100"/>' },
      ['vip-colocation-reversed'],
    ],
    [
      'a VIP in a group',
      {
        vip: `<group id="g">${vip()}</group>`,
        colocation: SOUND.colocation.replace('"vip"', '"g"'),
        order: '',
      },
      ['vip-not-ordered'],
    ],
    ['a load balancer', { parameters: { listen_on_master_ip_only: 'no' }, colocation: '', order: '' }, []],
    ['a sticky default', { defaults: sticky }, ['sticky-master']],
    [
      'a sticky default that the VIP overrides',
      { defaults: sticky, vip: vip(meta('vip', { 'resource-stickiness': '100' })) },
      [],
    ],
    [
      'leftover bans',
      { locations: ban('cli-ban-ovn-clone-on-n1', 'n1') + ban('cli-ban-vip-on-n2', 'n2', 'vip') },
      ['leftover-ban n1', 'leftover-ban n2'],
    ],
    [
      'a ban with a lifetime',
      {
        locations: `<rsc_location id="cli-ban-a" rsc="ovn-clone"><rule id="cli-ban-a-rule" score="-INFINITY" boolean-op="and">
      <expression id="e" attribute="#uname" operation="eq" value="n3"/><date_expression id="d" operation="lt" end="2999-01-01"/></rule></rsc_location>`,
      },
      ['leftover-ban n3'],
    ],
    [
      'a leftover move',
      {
        locations:
          '<rsc_location id="cli-prefer-ovn-clone" rsc="ovn-clone" role="Promoted" node="n2" score="INFINITY"/>',
      },
      ['leftover-move n2'],
    ],
    [
      'a strong preference',
      { locations: '<rsc_location id="p" rsc="vip" node="n2" score="INFINITY"/>' },
      ['master-pinned n2'],
    ],
    ['a ban that leaves two', { locations: ban('far-site', 'n3') }, []],
    [
      "an update's keep-out",
      { locations: '<rsc_location id="baton-keep-out-ovn-n2" rsc="ovn-clone" node="n2" score="-INFINITY"/>' },
      ['leftover-ban n2'],
    ],
    [
      'a short default timeout',
      { defaults: `<op_defaults>${meta('d', { timeout: '5s' })}</op_defaults>` },
      Array(4).fill('timeout-short'),
    ],
  ])('%s', async (_, changes, expected) => {
    useCluster(changes);
    expect(await mendAll()).toEqual(expected);
  });

  test.skipIf(!existsSync('/usr/sbin/pcs')).each([
    [{ fence: '', properties: { 'stonith-enabled': 'false' } }, ['no-fence-device', 'fencing-off']],
    [{ fence: fence({ pcmk_host_list: 'n1;n2' }) }, ['unfenceable n3']],
  ])('a fence device is created for %j (needs pcs)', async (changes, expected) => {
    useCluster(changes);
    expect(await mendAll()).toEqual(expected);
  });

  test('bans that leave one node pin the master, and deleting any of them frees it', async () => {
    useCluster({ locations: ban('one', 'n1') + ban('two', 'n2') });
    const { findings } = await runDoctor({});
    expect(findings.map(({ code }) => code)).toEqual(['master-pinned', 'master-pinned']);
    run(findings[0]!.mend);
    expect((await runDoctor({})).findings).toEqual([]);
  });

  describe('with operations that are shared by id-ref', () => {
    const DUMMY = 'class="ocf" provider="pacemaker" type="Dummy"';
    const REFERENCE = '<operations id-ref="ops"/>';
    const BACKUP_MONITOR = '<op id="b" name="monitor" interval="11s" timeout="60s"/>';
    const dummy = (id, inside, kind = 'primitive') => `<${kind} id="${id}" ${DUMMY}>${inside}</${kind}>`;
    const derived = (id, inside = '') => `<primitive id="${id}" template="t">${inside}</primitive>`;
    const SLOW_START = '<operations><op id="slow" name="start" interval="0" timeout="77s"/></operations>';

    /** Of the resources whose ids begin with "other": what the scheduler would do and how, and what they list. */
    async function readOthers() {
      const actions = readGraph().matchAll(
        /<rsc_op [^>]*operation_key="(other\w+)"[^]*?<attributes ([^>]*)>/g,
      );
      const others = listPrimitives(await readCib()).filter(({ id }) => id.startsWith('other'));
      return {
        scheduled: [...actions].map(([, key, settings]) => `${key} ${settings}`).sort(),
        listed: others.flatMap(listOperations).map((each) => ({ ...each, op: undefined })),
      };
    }

    describe.each<[string, (list: string) => object]>([
      ['another resource holds them', (list) => ({ list: REFERENCE, others: dummy('other', list) })],
      [
        'a template holds them',
        (list) => ({ list: REFERENCE, others: dummy('t', list, 'template') + derived('other') }),
      ],
      [
        'other resources refer to them',
        (list) => ({ list, others: dummy('other1', REFERENCE) + dummy('other2', REFERENCE) }),
      ],
      // Pacemaker merges a template's list with a primitive's only where neither is a reference.
      [
        'a template refers to them',
        (list) => ({
          list,
          others: dummy('t', REFERENCE, 'template') + derived('other1') + derived('other2', SLOW_START),
        }),
      ],
      [
        "a reference to them hides a template's",
        (list) => ({ list, others: dummy('t', SLOW_START, 'template') + derived('other', REFERENCE) }),
      ],
    ])('where %s', (_, share) => {
      test.each<[string, string, object?]>([
        ['a missing monitor', MASTER_MONITOR],
        ['a disabled monitor', MASTER_MONITOR + BACKUP_MONITOR.replace('/>', ' enabled="false"/>')],
        [
          'a short timeout',
          `${MASTER_MONITOR}<op id="b" name="monitor" interval="11s">${meta('b', { timeout: '5s' })}</op>`,
        ],
        [
          'all of their faults at once',
          MASTER_MONITOR + BACKUP_MONITOR.replace('11s', '10s'),
          { databaseSize: 200e6 },
        ],
      ])('mending %s leaves the others theirs', async (_, ops, options = {}) => {
        useCluster(share(`<operations id="ops">${ops}</operations>`));
        const before = await readOthers();
        const { findings } = await runDoctor(options);
        expect([before.scheduled.length, findings.length]).not.toContain(0);
        for (const { mend } of findings) run(mend);
        expect((await runDoctor(options)).findings).toEqual([]);
        expect(await readOthers()).toEqual(before);
        expect(readGraph()).toMatch(/operation_key="ovn(:\d)?_monitor_11000"/);
      });
    });

    test("a resource that is made from a template is none of Baton's, so it gets no mend", async () => {
      const resources = `<template id="t" class="ocf" provider="baton" type="ovndb-servers"/>
        <clone id="ovn-clone">${derived('ovn')}${meta('ovn-clone', SOUND.clone)}</clone>`;
      useCib(buildCib({ resources }));
      await expect(runDoctor({})).rejects.toThrow('this cluster has no promotable ovndb-servers resource');
    });
  });

  test('timeouts are judged by the size', async () => {
    useCluster({});
    expect((await runDoctor({ databaseSize: 10e6 })).findings).toEqual([]);
    expect(await mendAll({ databaseSize: 200e6 })).toEqual([
      ...Array(6).fill('timeout-short'),
      'probe-short',
    ]);
  });

  test.each([
    ['fencing', { fence: fence({ ip: '192.0.2.9' }) }, 'only fence itself knows'],
    [
      'vip',
      {
        order:
          '<rsc_order id="s"><resource_set id="set"><resource_ref id="ovn-clone"/><resource_ref id="vip"/></resource_set></rsc_order>',
      },
      'sets of s',
    ],
    ['certificates', { parameters: { nb_master_port: 'many' } }, 'nb_master_port'],
  ])('%s is not passed where it cannot be judged', async (check, changes, why) => {
    useCluster(changes);
    const { findings, unchecked, passed } = await runDoctor({});
    expect(findings).toEqual([]);
    expect(unchecked).toContainEqual(expect.objectContaining({ check, why: expect.stringContaining(why) }));
    expect(passed).not.toContain(check);
  });

  test('versions are compared by what the members last recorded', async () => {
    const seen = (baton) => ({ format: 1, time: '', schemas: {}, versions: { baton } });
    useCluster({ records: { 'baton-seen-ovn.n1': seen('0.10.0'), 'baton-seen-ovn.n2': seen('0.9.0') } });
    const { findings, unchecked } = await runDoctor({});
    expect(findings).toMatchObject([{ code: 'versions-differ', node: 'n2' }]);
    expect(unchecked).toContainEqual(expect.objectContaining({ check: 'versions', node: 'n3' }));
  });

  describe.skipIf(!existsSync(SHARED_CIBS))(
    'of a real cluster, with the stock agent in a bundle (needs the shared CIBs)',
    () => {
      test.each([
        ['ovn-tripleo-vip-steady.xml.bz2', 'sticky-master'],
        ['ovn-tripleo-2.0-original.xml', 'leftover-ban controller-0'],
      ])('%s has %s', async (shared, found) => {
        useCib({ shared });
        expect(await mendAll({ databaseSize: 60e6 })).toEqual([found]);
      });

      test("a bundle's notify, its place for attributes and its promoted role are checked", async () => {
        const text = readFileSync(`${SHARED_CIBS}/ovn-tripleo-2.0-original.xml`, 'utf8')
          .replace(
            /<nvpair id="ovndb_servers-meta_attributes-(notify|container-attribute-target)"[^>]*>/g,
            '',
          )
          .replace(/(ovn-northd:pcmklatest") masters="1"/, '$1');
        useCib({ text });
        expect((await mendAll()).slice(0, 3)).toEqual([
          'not-promotable',
          'no-notify',
          'attributes-not-on-host',
        ]);
      });
    },
  );
});

test('a size needs its unit', () => {
  expect(['60MB', ' 60 mb', '1.5G', '1MiB'].map(parseSize)).toEqual([60e6, 60e6, 1.5e9, 2 ** 20]);
  for (const text of ['60', '0MB', '-1MB', '1,5GB', '101GB', ''])
    expect(() => parseSize(text)).toThrow('Give a size');
});
