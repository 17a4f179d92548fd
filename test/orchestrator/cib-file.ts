import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { defineRecords } from '../../agents/lib/cib/records';

export const HAS_PACEMAKER = existsSync('/usr/sbin/cibadmin') && existsSync('/usr/sbin/crm_mon');
export const SHARED_CIBS = join(import.meta.dirname, '../../../shared/cibs');

/** Points Pacemaker's tools at a scratch CIB for the rest of this test, and gives its path. */
export function useCib(source: { text: string } | { shared: string }): string {
  const folder = mkdtempSync(join(tmpdir(), 'baton-test-'));
  const file = join(folder, 'shared' in source ? source.shared : 'cib.xml');
  if ('shared' in source) copyFileSync(join(SHARED_CIBS, source.shared), file);
  else writeFileSync(file, source.text);
  vi.stubEnv('CIB_file', file);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  return file;
}

/** A set of nvpairs. Their ids begin with the set's. */
export const buildSet = (
  kind: string,
  id: string,
  values: Record<string, string>,
  attributes = '',
  rule = '',
) =>
  `<${kind} id="${id}" ${attributes}>${rule}${Object.entries(values)
    .map(([name, value]) => `<nvpair id="${id}-${name}" name="${name}" value="${value}"/>`)
    .join('')}</${kind}>`;

export const OPT_IN = buildSet('cluster_property_set', 'opt-in', { 'symmetric-cluster': 'false' });

/** The actions that Pacemaker's scheduler would take on CIB_file, as XML. */
export function readGraph(): string {
  const graph = `${process.env.CIB_file}.graph`;
  execFileSync('/usr/sbin/crm_simulate', ['--live-check', '--run', '--save-graph', graph], { stdio: 'pipe' });
  return readFileSync(graph, 'utf8');
}

/** The nodes on which the scheduler would start `resource`. */
export const listStarts = (resource: string) =>
  [
    ...readGraph().matchAll(
      new RegExp(`<rsc_op [^>]*operation_key="${resource}(?::\\d+)?_start_0"[^>]* on_node="(\\w+)"`, 'g'),
    ),
  ]
    .map(([, node]) => node)
    .filter((node, at, all) => all.indexOf(node) === at)
    .sort();

/**
 * Three nodes that are online. `states` gives the content of each one's node_state, `nodes` that of its node,
 * `records` Baton's records, and `more` the sections after the constraints.
 */
export function buildCib({
  resources = '',
  constraints = '',
  schema = '3.7',
  states = {},
  records = {},
  properties = '',
  nodes = {},
  more = '',
} = {}) {
  const pairs = Object.entries(records).map(([name, record]) => [name, JSON.stringify(record)]);
  const template = pairs.length > 0 ? defineRecords('ovn', Object.fromEntries(pairs)).xml : '';
  const each = (build: (node: string, id: number) => string) =>
    ['n1', 'n2', 'n3'].map((node, index) => build(node, index + 1)).join('');
  const online = 'in_ccm="true" crmd="online" join="member" expected="member"';
  const text = `<cib validate-with="pacemaker-${schema}" crm_feature_set="3.6.1" admin_epoch="0" epoch="1" num_updates="0" have-quorum="1" dc-uuid="1">
    <configuration>
      <crm_config>${properties}</crm_config>
      <nodes>${each((node, id) => `<node id="${id}" uname="${node}"${nodes[node] ? `>${nodes[node]}</node>` : '/>'}`)}</nodes>
      <resources>${resources}${template}</resources>
      <constraints>${constraints}</constraints>${more}
    </configuration>
    <status>${each((node, id) => `<node_state id="${id}" uname="${node}" ${online}>${states[node] ?? ''}</node_state>`)}</status>
  </cib>`;
  return { text };
}

export function buildClone(id: string, provider = 'baton'): string {
  return `<clone id="${id}-clone">
    <primitive id="${id}" class="ocf" provider="${provider}" type="ovndb-servers">
      <instance_attributes id="${id}-p"><nvpair id="${id}-ip" name="master_ip" value="192.0.2.10"/></instance_attributes>
    </primitive>
    <meta_attributes id="${id}-m"><nvpair id="${id}-promotable" name="promotable" value="true"/></meta_attributes>
  </clone>`;
}
