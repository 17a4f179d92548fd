import { readFileSync, writeFileSync } from 'node:fs';
import { element } from '../../../../agents/lib/system/xml';
import { runTool } from '../../../../orchestrator/nodes/tools';
import { buildCib, buildClone, useCib } from '../../cib-file';
import { buildReport } from '../../observed';

const started = (resource: string, agent: string, operation: string) =>
  `<lrm_resource id="${resource}" class="ocf" ${agent}>
    <lrm_rsc_op id="${resource}_last_0" operation_key="${resource}_${operation}_0" operation="${operation}" call-id="2" rc-code="0" op-status="0" interval="0" transition-key="1:1:0:x" transition-magic="0:0;1:1:0:x"/>
  </lrm_resource>`;

function buildState(node: string, isMaster: boolean, score: string | undefined, term: number, suspects = {}) {
  const report = buildReport(isMaster ? { role: 'master' } : { sync: 'in-sync', source: 'n1' }, { term });
  for (const key of Object.keys(suspects))
    report.databases[key] = { ...report.databases[key], suspects: suspects[key] };
  const pairs = Object.entries({ 'baton-report-ovn': JSON.stringify(report), 'master-ovn': score })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => element('nvpair', { id: `${node}-${name}`, name, value }).xml);
  return `<transient_attributes id="${node}"><instance_attributes id="status-${node}">${pairs.join('')}</instance_attributes></transient_attributes>
    <lrm id="${node}"><lrm_resources>
      ${started('ovn', 'provider="baton" type="ovndb-servers"', isMaster ? 'promote' : 'start')}
      ${started('vip', 'provider="heartbeat" type="IPaddr2"', isMaster ? 'start' : 'stop')}
    </lrm_resources></lrm>`;
}

/** A CIB file in which n1 is the master, with the VIP, and n2 and n3 are in sync. `suspects` are n2's, by database. */
export function useRunningCib({
  stickiness = '0',
  constraints = '',
  records = {},
  schema = '3.7',
  term = 1,
  suspects = {},
} = {}) {
  const vip = `<primitive id="vip" class="ocf" provider="heartbeat" type="IPaddr2">
    <instance_attributes id="vip-p"><nvpair id="vip-ip" name="ip" value="192.0.2.10"/></instance_attributes>
    <meta_attributes id="vip-m"><nvpair id="vip-s" name="resource-stickiness" value="${stickiness}"/></meta_attributes>
  </primitive>`;
  const { text } = buildCib({
    resources: buildClone('ovn') + vip,
    constraints: `<rsc_colocation id="with" rsc="vip" with-rsc="ovn-clone" with-rsc-role="Master" score="INFINITY"/>${constraints}`,
    states: {
      n1: buildState('n1', true, '1000', term),
      n2: buildState('n2', false, '100', term, suspects),
      n3: buildState('n3', false, '100', term),
    },
    records,
    schema,
  });
  const unfenced =
    '<cluster_property_set id="o"><nvpair id="o-f" name="stonith-enabled" value="false"/></cluster_property_set>';
  const file = useCib({ text: text.replace('<crm_config>', `<crm_config>${unfenced}`) });
  const read = () => readFileSync(file, 'utf8');
  return {
    read,
    edit: (from: string | RegExp, to: string) => writeFileSync(file, read().replace(from, to)),
    setScore: (node: string, score?: string) =>
      runTool('crm_attribute', [
        '-N',
        node,
        '-l',
        'reboot',
        '-n',
        'master-ovn',
        score === undefined ? '-D' : `--update=${score}`,
      ]),
    /** Where Pacemaker's own scheduler would have the master. */
    async schedule(...options: string[]) {
      const said = await runTool('crm_simulate', ['--xml-file', file, '--simulate', ...options]);
      return /\* (?:Promoted|Masters): \[ (\w+) \]/.exec(said.split(/Revised Cluster Status/i)[1]!)?.[1];
    },
  };
}
