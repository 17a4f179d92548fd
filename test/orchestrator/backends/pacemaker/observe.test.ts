import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test, vi } from 'vitest';
import { element } from '../../../../agents/lib/system/xml';
import { observe } from '../../../../orchestrator/backends/pacemaker/observe';
import { diagnose } from '../../../../orchestrator/inspect/status/decide/diagnose';
import { INFINITY } from '../../../../schemas/observed';
import { buildCib, buildClone, HAS_PACEMAKER, SHARED_CIBS, useCib } from '../../cib-file';
import { buildReport } from '../../observed';

/** A node's last action on the resource, and its report. */
function buildState(
  node: string,
  { action = 'start', rc = 0, interval = 0, pending = false, report = '' },
): string {
  const [call, status] = pending ? [-1, -1] : [5, 0];
  const key = '1:1:0:00000000-0000-0000-0000-000000000000';
  const pair = element('nvpair', { id: `${node}-report`, name: 'baton-report-ovn', value: report }).xml;
  return `<transient_attributes id="${node}"><instance_attributes id="status-${node}">${pair}</instance_attributes></transient_attributes>
    <lrm id="${node}"><lrm_resources><lrm_resource id="ovn" class="ocf" provider="baton" type="ovndb-servers">
      <lrm_rsc_op id="ovn_last_0" operation_key="ovn_${action}_${interval}" operation="${action}" call-id="${call}" rc-code="${rc}"
        op-status="${status}" interval="${interval}" last-rc-change="1" transition-key="${key}" transition-magic="${status}:${rc};${key}"
        exit-reason="${rc ? 'it broke' : ''}" crm_feature_set="3.6.1"/>
    </lrm_resource></lrm_resources></lrm>`;
}

const resources = buildClone('ovn');
const inSync = JSON.stringify(buildReport({ sync: 'in-sync', source: 'n1' }));
const n1 = buildState('n1', { action: 'promote', report: JSON.stringify(buildReport({ role: 'master' })) });
const n2 = buildState('n2', { report: inSync });

async function listMembers() {
  const { members } = (await observe(undefined)).cluster;
  return members.map(({ node, role, sync, pending }) =>
    [node, role, sync, pending].filter(Boolean).join(' '),
  );
}

describe.skipIf(!HAS_PACEMAKER)("on a CIB file (needs Pacemaker's tools)", () => {
  test.each([
    [190, 'backup'],
    [191, 'master'],
  ])('a degraded monitor (%i) is no failed action', async (rc, role) => {
    const degraded = buildState('n3', { action: 'monitor', interval: 10_000, rc, report: inSync })
      .replace('ovn_last_0', 'ovn_last_failure_0')
      .replaceAll('1:1:0:', `1:1:${rc === 190 ? 0 : 8}:`);
    useCib(buildCib({ resources, states: { n3: degraded } }));
    expect((await observe(undefined)).cluster).toMatchObject({ failures: [], members: [{}, {}, { role }] });
  });

  test.each([
    ['n3 backup in-sync', { report: inSync }],
    ['n3 backup unknown', { report: '{"format":1,' }],
    ['n3 stopped', { action: 'stop', report: inSync }],
    ['n3 failed', { rc: 1, report: inSync }],
    ['n3 stopped start', { pending: true, rc: 193 }],
    ['n3 backup unknown promote', { action: 'promote', pending: true, rc: 193, report: inSync }],
  ])('%s', async (expected, third) => {
    useCib(buildCib({ resources, states: { n1, n2, n3: buildState('n3', third) } }));
    expect(await listMembers()).toEqual(['n1 master', 'n2 backup in-sync', expected]);
  });

  test('a failure has its reason, and a degraded result is no failure', async () => {
    const degraded = buildState('n2', { action: 'monitor', interval: 11000, rc: 190 });
    useCib(buildCib({ resources, states: { n1, n2: degraded, n3: buildState('n3', { rc: 1 }) } }));
    expect((await observe(undefined)).cluster.failures).toMatchObject([
      { node: 'n3', action: 'start', reason: 'it broke' },
    ]);
  });

  test("an operator's constraints are read for each node, and a lasting ban ends membership", async () => {
    const constraints = `<rsc_location id="never" rsc="ovn-clone" node="n3" score="-INFINITY"/>
      <rsc_location id="rather-not" rsc="ovn-clone" node="n2" score="-5"/>
      <rsc_location id="pin" rsc="ovn-clone">
        <rule id="r" role="Master" score="INFINITY"><expression id="e" attribute="#uname" operation="eq" value="n1"/></rule>
      </rsc_location>`;
    useCib(buildCib({ resources, constraints, states: { n1, n2 } }));
    expect(await listMembers()).toEqual(['n1 master', 'n2 backup in-sync']);
    expect((await observe(undefined)).cluster.placements).toEqual([
      { id: 'never', node: 'n3', score: -INFINITY, on: 'member' },
      { id: 'rather-not', node: 'n2', score: -5, on: 'member' },
      { id: 'pin', node: 'n1', score: INFINITY, on: 'master' },
    ]);
  });

  test('a resource is named by either id; a wrong or missing name lists the candidates', async () => {
    useCib(buildCib({ resources: buildClone('a') + buildClone('b', 'ovn') }));
    expect((await observe('a')).cluster).toMatchObject({ resource: 'a', agent: 'baton' });
    expect((await observe('b-clone')).cluster).toMatchObject({ resource: 'b', agent: 'stock' });
    const usage = { exit: 2, message: expect.stringContaining('a (in a-clone), b (in b-clone)') };
    await expect(observe(undefined)).rejects.toMatchObject(usage);
    await expect(observe("c']")).rejects.toMatchObject(usage);
  });

  test("the databases' folders are known, unless a parameter is wrong", async () => {
    useCib(buildCib({ resources }));
    expect((await observe(undefined)).cluster.dataFolders).toEqual(['/var/lib/ovn']);
    useCib(buildCib({ resources: resources.replace('192.0.2.10', 'nowhere') }));
    expect((await observe(undefined)).cluster.dataFolders).toBeUndefined();
  });

  test('a CIB_file that is cut off or missing is an error', async () => {
    const file = useCib({ text: buildCib({ resources }).text.slice(0, -60) });
    await expect(observe(undefined)).rejects.toThrow('cannot read CIB_file');
    vi.stubEnv('CIB_file', `${file}.missing`);
    await expect(observe(undefined)).rejects.toThrow('cannot read CIB_file');
  });
});

describe.skipIf(!HAS_PACEMAKER || !existsSync(SHARED_CIBS))(
  "TripleO's bundles (needs Pacemaker's tools and ../shared)",
  () => {
    test('a steady cluster is shown by host, and its sync as unknown', async () => {
      useCib({ shared: 'ovn-tripleo-vip-steady.xml.bz2' });
      expect(await listMembers()).toEqual([
        'controller-0 backup unknown',
        'controller-1 backup unknown',
        'controller-2 master',
      ]);
      expect(diagnose((await observe('ovn-dbs-bundle')).cluster)).toMatchObject({
        health: 'healthy',
        converged: false,
        vip: { node: 'controller-2' },
        notes: [{ code: 'stock-agent' }],
      });
    });

    test.for([
      ['ovn-tripleo-vip-steady.xml.bz2', 'ovn%_db.db'],
      ['ovn-tripleo-2.0-original.xml', '.ovn%_db.db.~lock~'],
    ])("the databases' folder in %s is the mapped one that holds %s", async ([shared, name]) => {
      const folder = dirname(useCib({ shared }));
      const { stdout } = await execa('cibadmin', ['--query']);
      useCib({ text: stdout.replaceAll('/var/lib/openvswitch/ovn', folder) });
      expect((await observe(undefined)).cluster).toMatchObject({
        dataFolders: undefined,
        containerLogs: '/var/log/pacemaker/bundles',
      });
      for (const key of ['nb', 'sb']) writeFileSync(join(folder, name.replace('%', key)), '');
      expect((await observe(undefined)).cluster.dataFolders).toEqual([folder]);
    });

    test('a Pacemaker 2.0 cluster with no master', async () => {
      useCib({ shared: 'ovn-tripleo-2.0-original.xml' });
      const { cluster } = await observe(undefined);
      expect(cluster.members.map(({ role }) => role)).toEqual(['backup', 'backup', 'backup']);
      expect(diagnose(cluster).health).toBe('no-master');
    });
  },
);

test.skipIf(!HAS_PACEMAKER)(
  "a load balancer's address is not the master's VIP (needs Pacemaker)",
  async () => {
    const address = `<primitive id="ip" class="ocf" provider="heartbeat" type="IPaddr2">
    <instance_attributes id="ip-p"><nvpair id="ip-ip" name="ip" value="192.0.2.10"/></instance_attributes></primitive>`;
    const everywhere = '<nvpair id="all" name="listen_on_master_ip_only" value=" No"/></instance_attributes>';
    const balanced = buildClone('ovn').replace('</instance_attributes>', everywhere);
    const colocation =
      '<rsc_colocation id="c" rsc="ip" with-rsc="ovn-clone" with-rsc-role="Promoted" score="INFINITY"/>';
    const findVip = async (clone, constraints = '') => {
      useCib(buildCib({ resources: `${clone}${address}`, constraints }));
      return (await observe(undefined)).cluster.vip?.id;
    };
    expect(await findVip(balanced)).toBeUndefined();
    expect(await findVip(balanced, colocation)).toBe('ip');
    expect(await findVip(buildClone('ovn'))).toBe('ip');
  },
);
