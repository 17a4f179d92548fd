import { onTestFinished, vi } from 'vitest';
import { type Cib, parseCib } from '../../../../agents/lib/cib/cib';
import { hasLocation } from '../../../../agents/lib/cib/constraints';
import { findStored } from '../../../../agents/lib/cib/records';
import { requirePrimitive } from '../../../../agents/lib/cib/resources';
import { element } from '../../../../agents/lib/system/xml';
import { Nodes } from '../../../../orchestrator/nodes/nodes';
import * as tools from '../../../../orchestrator/nodes/tools';
import { buildCib, buildClone, useCib } from '../../cib-file';
import { buildPosition, buildReport } from '../../observed';

// A cluster that does at once what its CIB asks, with the master on n1. The CIB is a file that the real cibadmin
// patches, its status is made up at each query, and the nodes answer from a script.

const { runTool } = tools;
const NODES = ['n1', 'n2', 'n3'];
const ONLINE = 'in_ccm="true" crmd="online" join="member" expected="member"';
const [OK, NOT_RUNNING, MASTER] = [0, 7, 8];

const BUNDLE = buildClone('ovn', 'ovn')
  .replace(/<clone.*>/, '<bundle id="b"><podman image="ovn" network="host" replicas="3" promoted-max="1"/>')
  .replace('<primitive', '<network control-port="3125"/>$&')
  .replace(
    /<\/primitive>[^]*/,
    '<meta_attributes id="m"><nvpair id="t" name="container-attribute-target" value="host"/></meta_attributes></primitive></bundle>',
  );

function buildHistory(id: string, agent: string, code: number, round: number): string {
  const key = `1:${round}:${code}:00000000-0000-0000-0000-000000000000`;
  const [provider, type] = agent.split(':');
  const probe = element('lrm_rsc_op', {
    ...{ id: `${id}_last_0`, operation_key: `${id}_monitor_0`, operation: 'monitor', interval: 0 },
    ...{ 'call-id': 1, 'rc-code': code, 'op-status': 0, 'transition-key': key },
    'transition-magic': `0:${code};${key}`,
  });
  return element('lrm_resource', { id, class: 'ocf', provider, type }, probe).xml;
}

function buildState(id: string | number, name: string, histories: string, more = '', inside = ''): string {
  const lrm = `<lrm id="${id}"><lrm_resources>${histories}</lrm_resources></lrm>`;
  return `<node_state id="${id}" uname="${name}" ${ONLINE} ${more}>${inside}${lrm}</node_state>`;
}

function buildAttributes(node: string): string {
  const report = buildReport(node === 'n1' ? { role: 'master' } : { sync: 'in-sync', source: 'n1' });
  const pairs = Object.entries({ 'master-ovn': '1000', 'baton-report-ovn': JSON.stringify(report) }).map(
    ([name, value]) => element('nvpair', { id: `${node}-${name}`, name, value }),
  );
  const set = element('instance_attributes', { id: `status-${node}` }, ...pairs);
  return element('transient_attributes', { id: node }, set).xml;
}

export class ScriptedCluster {
  /** All that was changed or asked of a node, in order. */
  readonly effects: string[] = [];
  readonly said: string[] = [];
  /** Runs after each effect. If it throws, so does the tool, or the node reports a problem. */
  after: (effect: string) => unknown = () => undefined;
  /** The members that stay stopped. */
  readonly down = new Set<string>();
  private refreshes = 0;
  private readonly file: string;

  constructor(private readonly kind: 'clone' | 'bundle') {
    this.file = useCib(buildCib({ resources: kind === 'clone' ? buildClone('ovn', 'ovn') : BUNDLE }));
    vi.stubEnv('CIB_file', undefined);
    // These two are never restored: a run that outlives its test must not reach a real cluster.
    vi.spyOn(tools, 'runTool').mockImplementation((tool, args, options) => this.run(tool, args, options));
    vi.spyOn(Nodes.prototype, 'ask').mockImplementation((node, script) => this.answer(node, script));
    for (const stream of [process.stdout, process.stderr]) {
      const spy = vi
        .spyOn(stream, 'write')
        .mockImplementation((text) => this.said.push(String(text).trimEnd()) > 0);
      onTestFinished(() => spy.mockRestore());
    }
  }

  cibadmin(args: string[], input?: string): Promise<string> {
    return runTool('cibadmin', args, { input, env: { CIB_file: this.file } });
  }

  /** The provider, the adoption's stage, and what keeps Pacemaker or a member back. */
  async describe(): Promise<string> {
    const cib = parseCib(await this.cibadmin(['--query']));
    return [
      requirePrimitive(cib, 'ovn').provider,
      JSON.parse(findStored(cib, 'baton-adoption-ovn')?.text ?? '{}').stage,
      cib.text.includes('baton-adopting-') && 'held',
      findStored(cib, 'baton-floor-ovn') && 'floor',
      ...NODES.map((node) => hasLocation(cib, `baton-keep-out-ovn-${node}`) && `-${node}`),
    ]
      .filter(Boolean)
      .join(' ');
  }

  private buildStatus(cib: Cib): string {
    const agent = `${requirePrimitive(cib, 'ovn').provider}:ovndb-servers`;
    const states = NODES.map((node, at) => {
      const code = this.down.has(node) ? NOT_RUNNING : node === 'n1' ? MASTER : OK;
      const member = buildHistory('ovn', agent, code, this.refreshes);
      if (this.kind === 'clone') return buildState(at + 1, node, member, '', buildAttributes(node));
      const runs = !hasLocation(cib, `baton-keep-out-ovn-${node}`);
      const parts =
        buildHistory(`b-podman-${at}`, 'heartbeat:podman', runs ? OK : NOT_RUNNING, 0) +
        buildHistory(`b-${at}`, 'pacemaker:remote', runs ? OK : NOT_RUNNING, 0);
      const guest = runs ? buildState(`b-${at}`, `b-${at}`, member, 'remote_node="true"') : '';
      return buildState(at + 1, node, parts, '', buildAttributes(node)) + guest;
    });
    return `<status>${states.join('')}</status>`;
  }

  private async note(effect: string): Promise<string> {
    this.effects.push(effect);
    await this.after(effect);
    return '';
  }

  private async run(tool: string, args: string[], options: Parameters<typeof runTool>[2]) {
    switch (`${tool} ${args[0]}`) {
      case 'cibadmin --query': {
        const text = await this.cibadmin(args);
        return text.replace(/<status>[^]*<\/status>/, this.buildStatus(parseCib(text)));
      }
      case 'cibadmin --patch':
        await this.cibadmin(args, options?.input);
        return options?.input?.includes('baton adopt') ? '' : this.note(`cib: ${await this.describe()}`);
      case 'crm_mon --output-as=xml':
        return runTool(tool, args, options);
      case 'crm_resource --refresh':
        this.refreshes++;
        return this.note('refresh');
      case 'crm_node --quorum':
        return '1';
      case 'crm_node --name':
      case 'logger -t':
        return 'n1';
      default:
        throw new Error(`the script has no ${tool} ${args.join(' ')}`);
    }
  }

  private async answer(node: string, script: string): Promise<{ said: string }> {
    if (script.includes('adopt-image'))
      return { said: JSON.stringify({ format: 1, problems: [], hasStockAgent: true, databases: [] }) };
    if (script.includes('ovn-nbctl'))
      return {
        said: await this.note(`${node}: ${script.includes(' remove ') ? 'erase' : 'write'} position`),
      };
    const [, step] = /"kind":"([\w-]+)"/.exec(script) ?? [];
    if (step === undefined) return { said: script.includes('podman container') ? 'old' : 'new' };
    const server = { state: node === 'n1' ? 'writable' : 'read-only' };
    const answer = await this.note(`${node}: ${step}`).then(
      () => ({ servers: { nb: server, sb: server }, positions: { nb: buildPosition('1.0') } }),
      (error: unknown) => ({ problems: [{ code: 'node-failed', why: (error as Error).message }] }),
    );
    return { said: `baton-answer:${JSON.stringify({ format: 1, ...answer })}baton-answer:` };
  }
}
