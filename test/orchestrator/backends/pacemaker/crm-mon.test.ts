import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseCib } from '../../../../agents/lib/cib/cib';
import { readCrmMon } from '../../../../agents/lib/cib/crm-mon';
import { element } from '../../../../agents/lib/system/xml';
import {
  parseCrmMon,
  readFailures,
  readInstances,
  runCrmMon,
} from '../../../../orchestrator/backends/pacemaker/crm-mon';
import { ToolError } from '../../../../orchestrator/nodes/tool-call';
import { buildCib, buildClone, HAS_PACEMAKER, SHARED_CIBS } from '../../cib-file';

test.each([
  ['is cut off', '<pacemaker-result><summary/><nodes><node name="n1"/>', "cannot read crm_mon's output"],
  ['has no status', '<pacemaker-result><summary/><nodes/></pacemaker-result>', 'no whole status'],
  ['has no nodes', '<crm_mon><summary/></crm_mon>', 'no whole status'],
  ['is empty', '', "cannot read crm_mon's output"],
  [
    'has a failing status',
    '<pacemaker-result><summary/><nodes/><status code="1"/></pacemaker-result>',
    'crm_mon failed',
  ],
  [
    'has only an error',
    '<pacemaker-result><status code="0"><errors><error>no file</error></errors></status></pacemaker-result>',
    'no file',
  ],
])('output that %s is an error', (_name, text, message) => {
  expect(() => parseCrmMon(text)).toThrow(message);
});

const cibOf = (text: string) => parseCib(text);

test.skipIf(!HAS_PACEMAKER)("a crm_mon that fails is an error, in crm_mon's own words", async () => {
  const { text } = buildCib({ schema: '99.0' });
  await expect(runCrmMon(cibOf(text))).rejects.toThrow(/^crm_mon failed: (?!exit \d)/);
});

test.skipIf(!HAS_PACEMAKER)("an agent's reason arrives as it was written", async () => {
  const reason = `cannot use '/a & b': <"gone">`;
  const operation = element('lrm_rsc_op', {
    id: 'ovn_last_failure_0',
    operation_key: 'ovn_start_0',
    operation: 'start',
    interval: 0,
    'call-id': 2,
    'rc-code': 1,
    'op-status': 0,
    'transition-key': '1:1:0:x',
    'transition-magic': '0:1;1:1:0:x',
    'exit-reason': reason,
  });
  const n1 = `<lrm id="1"><lrm_resources><lrm_resource id="ovn" class="ocf" provider="baton" type="ovndb-servers">${operation.xml}</lrm_resource></lrm_resources></lrm>`;
  const { text } = buildCib({ resources: buildClone('ovn'), states: { n1 } });
  expect(readFailures(await runCrmMon(cibOf(text)), 'ovn', [])).toMatchObject([{ node: 'n1', reason }]);
});

test('the old option is tried only where the new one is unknown', async () => {
  const exitingWith =
    (code: number) =>
    (_tool: string, [form]: string[]) =>
      form === '--as-xml'
        ? Promise.resolve('<crm_mon version="2.0.2"><summary/><nodes/></crm_mon>')
        : Promise.reject(new ToolError('crm_mon failed: no', code, '<pacemaker-result><summary/>'));
  expect((await runCrmMon(cibOf('<cib/>'), exitingWith(64))).version).toBe('2.0.2');
  await expect(runCrmMon(cibOf('<cib/>'), exitingWith(1))).rejects.toThrow('crm_mon failed: no');
});

test.each([
  ['complete', 'not running'],
  ['Done', 'not running'],
  ['Timed out', 'Timed out'],
])('a failure with the status %j and no reason is explained as %j', (status, reason) => {
  const failure = `<failure op_key="ovn_monitor_10000" node="n1" exitstatus="not running" exitreason="" exitcode="7" status="${status}"/>`;
  const mon = readCrmMon(`<crm_mon><failures>${failure}</failures></crm_mon>`);
  expect(readFailures(mon, 'ovn', [])).toMatchObject([{ node: 'n1', action: 'monitor', reason }]);
});

describe.skipIf(!existsSync(SHARED_CIBS))('output of other versions (needs ../shared)', () => {
  test.each([
    ['mon-2.0.0-as-xml-hana.xml', 'msl_SAPHana_PRD_HDB00', 'node01 master, node02 backup'],
    ['mon-api2.3-legacy-roles.xml', 'ms-master', 'node3 master, node1 backup, node2 backup'],
    ['mon-2.1.5.xml', 'promotable-clone', 'cluster02 master, cluster01 backup'],
    ['mon-3.0.2.xml', 'promotable-clone', 'cluster02 master, cluster01 backup'],
  ])('%s', (file, id, expected) => {
    const mon = parseCrmMon(readFileSync(join(SHARED_CIBS, file), 'utf8'));
    const running = readInstances(mon, { id: '', parent: { kind: 'clone', id } }).filter(({ host }) => host);
    expect(running.map(({ host, role }) => `${host} ${role}`).join(', ')).toBe(expected);
  });

  test("2.0's bundles, with their agents' old spelling", () => {
    const mon = parseCrmMon(readFileSync(join(SHARED_CIBS, 'mon-2.0.5.xml'), 'utf8'));
    const replicas = readInstances(mon, { id: 'httpd', parent: { kind: 'bundle', id: 'httpd-bundle' } });
    expect(replicas.map(({ role }) => role)).toEqual(['stopped', 'stopped', 'stopped']);
  });

  test.each(['mon-2.0.0-as-xml-hana.xml', 'mon-2.0.5.xml', 'mon-3.0.2.xml'])(
    '%s is an error after whichever line it is cut off',
    (file) => {
      const lines = readFileSync(join(SHARED_CIBS, file), 'utf8').trimEnd().split('\n');
      for (let kept = 0; kept < lines.length; kept++) {
        expect(() => parseCrmMon(lines.slice(0, kept).join('\n'))).toThrow("cannot read crm_mon's output");
      }
    },
  );
});
