import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseCrmMon, readInstances } from '../../../orchestrator/cluster/crm-mon';
import { SHARED_CIBS } from '../cib-file';

test.each([
  ['is cut off', '<pacemaker-result><summary/><nodes><node name="n1"/>', "cannot read crm_mon's output"],
  ['is empty', '', "cannot read crm_mon's output"],
  [
    'has a failing status',
    '<pacemaker-result><summary/><status code="1"/></pacemaker-result>',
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
});
