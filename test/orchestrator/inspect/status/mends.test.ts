// Each mend runs in a shell as printed, on a CIB file that Pacemaker's own scheduler then acts on.
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { observe } from '../../../../orchestrator/backends/pacemaker/observe';
import { refuseReseed } from '../../../../orchestrator/operations/member/decide/reseed';
import { diagnose } from '../../../../orchestrator/inspect/status/decide/diagnose';
import { buildClone, HAS_PACEMAKER } from '../../cib-file';
import { useRunningCib } from '../../operations/switchover/running-cib';
import { hasProgram } from '../../cli/terminal/pty';

/** pcs alone does not heed CIB_file. */
const shell = (line: string) => execa('sh', ['-ec', `pcs() { command pcs -f "$CIB_file" "$@"; }\n${line}`]);
const REACT = 'crm_simulate --xml-file "$CIB_file" --simulate --save-output "$CIB_file"';

async function listFindings() {
  const { problems, notes } = diagnose((await observe(undefined)).cluster);
  return [...problems, ...notes];
}

async function expectMended(code: string) {
  const findings = await listFindings();
  const mend = findings.find((finding) => finding.code === code)?.mend;
  expect(mend, JSON.stringify(findings)).toEqual(expect.any(String));
  await shell(`${mend}\n${REACT}`);
  expect(await listFindings(), mend!).toEqual([]);
}

const create = (scope, xml) => `cibadmin --modify --allow-create --scope ${scope} --xml-text '${xml}'`;
const pair = (name, value) => `<nvpair id="set-${name}" name="${name}" value="${value}"/>`;
const meta = (name, value) => `<meta_attributes id="set">${pair(name, value)}</meta_attributes>`;
const onClone = (name, value) =>
  `crm_resource -r ovn-clone --meta --set-name ovn-m -p ${name} -v ${value} --force`;
const onPrimitive = (id, name, value) => `crm_resource -r ${id} --meta -p ${name} -v ${value} --force`;
const asDefault = (name, value) =>
  create('configuration', `<configuration><rsc_defaults>${meta(name, value)}</rsc_defaults></configuration>`);
const onCluster = (name, set = 'o') => `crm_attribute --set-name ${set} --name ${name} --update true`;
const onNode = (name) => `crm_attribute --node n3 --name ${name} --update on`;
const untilReboot = (name) =>
  create('status', `<instance_attributes id="status-n3">${pair(name, 'on')}</instance_attributes>`);
const ban = (id, more = '') =>
  `cibadmin --create --scope constraints --xml-text '<rsc_location id="${id}" rsc="ovn-clone" node="n3" score="-INFINITY" ${more}/>'`;

describe.skipIf(!HAS_PACEMAKER || !hasProgram('pcs'))(
  "on a CIB file (needs Pacemaker's tools and pcs)",
  () => {
    test.each([
      ['unmanaged', onCluster('maintenance-mode')],
      ['unmanaged', onCluster('maintenance-mode', 'second')],
      ['unmanaged', onClone('is-managed', 'false')],
      ['unmanaged', onPrimitive('ovn', 'is-managed', 'false')],
      ['unmanaged', onClone('maintenance', 'true')],
      ['unmanaged', onPrimitive('ovn', 'maintenance', 'true')],
      ['unmanaged', asDefault('is-managed', 'false')],
      ['unmanaged', asDefault('maintenance', 'true')],
      [
        'unmanaged',
        `${onCluster('maintenance-mode')}; ${onClone('is-managed', 'false')}; ${asDefault('is-managed', 'no')}`,
      ],
      ['disabled', onClone('target-role', 'Stopped')],
      ['disabled', onPrimitive('ovn', 'target-role', 'Stopped')],
      ['disabled', `${onPrimitive('vip', 'target-role', 'Started')}; ${asDefault('target-role', 'Stopped')}`],
      ['stopped', onCluster('stop-all-resources')],
      ['no-master', onCluster('stop-all-resources')],
      ['standby', onNode('standby')],
      ['standby', untilReboot('standby')],
      ['maintenance', onNode('maintenance')],
      ['maintenance', untilReboot('maintenance')],
      ['banned', `${ban('cli-one')}; ${ban('cli-another')}`],
      ['master-banned', ban('cli-one', 'role="Master"')],
      ['hand-over', ban('baton-hand-over-from-ovn-n3', 'role="Master"')],
      ['vip-astray', onPrimitive('vip', 'target-role', 'Stopped')],
    ])('%s is mended after: %s', async (code, line) => {
      useRunningCib();
      await shell(`${line}\n${REACT}`);
      await expectMended(code);
    });

    test('no-master is mended after a target role of Unpromoted', async () => {
      const cib = useRunningCib();
      await shell(`${onClone('target-role', 'Unpromoted')}\n${REACT}`);
      cib.edit('&quot;role&quot;:&quot;master&quot;', '&quot;role&quot;:&quot;backup&quot;');
      await shell(`${(await listFindings())[0]!.mend}`);
      expect(await cib.schedule()).toBe('n1');
    });

    test.each([
      ['3.5', 'master'],
      ['3.7', 'Promoted'],
    ])('a VIP that is not with the master is colocated, in schema %s with %s', async (schema, role) => {
      useRunningCib({ schema, constraints: '<rsc_location id="far" rsc="vip" node="n2" score="10"/>' });
      await shell(`cibadmin --delete --xml-text '<rsc_colocation id="with"/>'\n${REACT}`);
      expect(await listFindings()).toMatchObject([{ mend: expect.stringContaining(` with ${role} `) }]);
      await expectMended('vip-astray');
    });

    test("a refusal's command names the resource where there are several", async () => {
      const cib = useRunningCib();
      const refuse = async () => {
        const { cluster } = await observe('ovn');
        return refuseReseed(cluster, cluster.members[0]!)?.why;
      };
      expect(await refuse()).toMatch(/run: baton switchover$/);
      cib.edit('</resources>', `${buildClone('other')}</resources>`);
      expect(await refuse()).toMatch(/run: baton switchover --resource ovn$/);
    });

    test('several-masters has a short answer', async () => {
      const cib = useRunningCib();
      cib.edit(/(uname="n1") in_ccm="true" crmd="online"/, '$1 in_ccm="false" crmd="online"');
      cib.edit('name="stonith-enabled" value="false"', 'name="stonith-enabled" value="true"');
      const { cluster } = await observe(undefined);
      const members = cluster.members.map((member) => ({ ...member, role: 'master' as const }));
      const { stdout } = await shell(diagnose({ ...cluster, members }).problems[0]!.mend!);
      expect(stdout).toContain('n1: UNCLEAN');
      expect(stdout.split('\n').length).toBeLessThan(10);
    });

    test.each([
      ['unreadable-record', 'baton-update-ovn'],
      ['claims-unreadable', 'baton-claims-ovn'],
    ])('%s is mended', async (code, key) => {
      useRunningCib({ records: { [key]: { format: 0 } } });
      await expectMended(code);
    });
  },
);
