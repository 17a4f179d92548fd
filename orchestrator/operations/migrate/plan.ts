import type { Cib } from '../../../agents/lib/cib/cib';
import { idOfParked, withParameter } from '../../../agents/lib/cib/parking';
import { listLineageIds } from '../../../agents/lib/cib/resources';
import { OVN_DATABASES, ovnFolders } from '../../../agents/lib/ovsdb/ovn-layout';
import { findTool } from '../../../agents/lib/system/run-tool';
import { FORWARDER } from '../../../agents/node/profiles';
import { FORWARD_PORTS } from '../../../schemas/forwarder-parameters';
import type { Migration, Parked } from '../../../schemas/migration';
import { AGENT } from '../../../schemas/names';
import { OvndbParameters } from '../../../schemas/ovndb-parameters';
import { runCrmMon } from '../../backends/pacemaker/crm-mon';
import { requireParameters } from '../../backends/pacemaker/databases';
import { type Observation, observe } from '../../backends/pacemaker/observe';
import { requireReadableFloor } from '../../backends/pacemaker/records';
import { isSet } from '../../backends/pacemaker/resource';
import { findMissingParts } from '../../backends/pacemaker/setup/missing-parts';
import { type PlanOptions, readSettings } from '../../backends/pacemaker/setup/plan';
import { openRaft, type RaftBackend } from '../../backends/raft/backend';
import { requireServer } from '../../backends/raft/files';
import type { RaftView } from '../../backends/raft/observe';
import type { Answers } from '../../core/decide/answers';
import { Refusal, refuseIf, unlessRefused, UsageError } from '../../core/exit';
import { Nodes } from '../../nodes/nodes';
import type { Login } from '../../nodes/ssh';
import { findNodeName, findUser } from '../../nodes/tools';
import { withScratch } from '../../snapshots/files/scratch';
import { enteringPacemaker, findVipOf, leavingPacemaker, tryOut } from './configuration';
import { refuseNode, refuseToRaft, refuseUnhealthy } from './decide/checks';
import { deriveParameters } from './decide/listeners';
import { examineNode, readListening, refuseUnreached } from './examine';
import { specify } from './run';

// Every check, and the record with which a migration begins.

export type SetupOptions = Pick<
  PlanOptions,
  'masterIp' | 'cidrNetmask' | 'nic' | 'param' | 'vip' | 'resource'
>;

export interface Plan {
  record: Migration;
  /** The old side, for the snapshot. */
  seen: Observation | RaftView;
}

const begin = (
  fields: Pick<Migration, 'to' | 'resource' | 'parameters' | 'parked' | 'members'>,
): Migration => ({
  ...{ format: 1, stage: 'stopping', turn: 0, by: findUser(), placed: [] },
  ...fields,
});

const readFiles = (answers: Answers): Record<string, string> =>
  Object.fromEntries(OVN_DATABASES.map(({ key }, at) => [key, answers('file')[at] ?? '']));

/** The new files are made on this machine, which holds every member's old ones for a moment. */
async function requireWorkshop(examined: Answers[]): Promise<void> {
  if (findTool('ovsdb-tool') === undefined)
    throw new Refusal({ code: 'not-installed', why: 'this machine lacks ovsdb-tool: run this on a member' });
  const bytes = examined.map((answers) => Number(answers('bytes')[0]));
  await withScratch(
    bytes.reduce((sum, each) => sum + each, Math.max(...bytes)),
    () => Promise.resolve(),
  );
}

export async function planToRaft(shell: Nodes, name: string | undefined): Promise<Plan> {
  const seen = await observe(name);
  const { cib, resource, cluster } = seen;
  if (isSet(resource)) throw new UsageError(`${resource.id} is no ${AGENT.type} resource`);
  const named = {
    resource: resource.id,
    parameters: resource.parameters,
    balanced: cluster.vip === undefined,
  };
  const spec = specify(named);
  refuseIf(refuseToRaft(cluster, spec, await findNodeName()));
  const { ovn_ctl: script } = requireParameters(OvndbParameters, resource.parameters);
  if (ovnFolders(process.env, script).ovnCtl !== ovnFolders(process.env).ovnCtl)
    throw new Refusal({ code: 'unsupported', why: `OVN's own units do not run ${script}` });

  const hosts = cluster.members.map(({ node, report }) => ({ node, address: report?.address ?? node }));
  const hasVip = findVipOf(cib, named) !== undefined;
  const ports = [
    ...hosts.flatMap(({ address }) => spec.databases.map(({ clientPort }) => `${address}/${clientPort}`)),
    ...(hasVip ? Object.values(FORWARD_PORTS).map((port) => `${spec.vip}/${port}`) : []),
  ];
  const files = Object.fromEntries(
    spec.databases.map(({ key, commonPath, file }) => [key, commonPath ?? file]),
  );
  const needs = { files, ports, agents: hasVip ? [FORWARDER.name] : [], tools: hasVip ? ['nft'] : [] };
  const examined = await Promise.all(
    hosts.map(async (host) => {
      const answers = await examineNode(shell, host.node, needs);
      refuseIf(refuseNode('raft', host.node, answers));
      // On RAFT, Baton reaches a member at its address.
      await shell.read(host.address, { text: 'true', args: [] }).catch(refuseUnreached(host.address));
      return { member: { ...host, files: readFiles(answers) }, answers };
    }),
  );
  await requireWorkshop(examined.map(({ answers }) => answers));
  const record = begin({ ...named, to: 'raft', parked: [], members: examined.map(({ member }) => member) });
  await tryOut(cib, leavingPacemaker(cib, record).changes ?? []);
  return { record, seen };
}

/** The ports, protocols and keys that the members have now. */
async function readServing(
  raft: RaftBackend,
  seen: RaftView,
  earlier: Record<string, string>,
): Promise<Record<string, string>> {
  const pairs: Record<string, string> = {};
  for (const { key, clientPort } of raft.specify(seen).databases) {
    const { words, address = '' } = requireServer(seen, seen.cluster.raft.own, key);
    const usualPort = Number(earlier[`${key}_master_port`] ?? clientPort);
    const listening = await readListening(raft, seen, key);
    Object.assign(
      pairs,
      unlessRefused(deriveParameters({ ...listening, key, words, address, usualPort })).pairs,
    );
  }
  return pairs;
}

/** With it, a client that lists the members finds the master among them. */
const LISTEN_WIDELY = ['listen_on_master_ip_only', 'no'] as const;

type Resource = Pick<Migration, 'resource' | 'parameters' | 'parked'>;

/** What a migration to RAFT parked, unless the options or the members now ask for something else. */
function reuseParked(
  cib: Cib,
  earlier: Migration,
  options: SetupOptions,
  serving: Record<string, string>,
): Resource | undefined {
  const { resource, parameters, parked } = earlier;
  const had: Record<string, unknown> = requireParameters(OvndbParameters, parameters);
  const vip = listLineageIds(findVipOf(cib, earlier)).at(-1);
  const fits =
    (options.cidrNetmask ?? options.nic ?? options.param) === undefined &&
    options.vip !== false &&
    [undefined, parameters.master_ip].includes(options.masterIp) &&
    [undefined, resource].includes(options.resource) &&
    Object.entries(serving).every(([name, value]) => String(had[name]) === value) &&
    (vip === undefined || parked.map(idOfParked).includes(vip));
  if (!fits) return undefined;
  return {
    resource,
    parameters: { ...parameters, ...Object.fromEntries([LISTEN_WIDELY]) },
    parked: parked.map((each) => withParameter(each, resource, ...LISTEN_WIDELY)),
  };
}

/** As `baton setup` would make it. `--param` goes before `implied`. */
function defineAfresh(
  cib: Cib,
  options: SetupOptions,
  { master_ip, ...implied }: Record<string, string>,
): Resource {
  const masterIp = options.masterIp ?? master_ip;
  if (masterIp === undefined)
    throw new UsageError('give --master-ip, the virtual IP that clients are to connect to under Pacemaker');
  const typed = (options.param ?? []).map((pair) => pair.split('=')[0]?.trim());
  const rest = Object.entries(implied).flatMap((pair) => (typed.includes(pair[0]) ? [] : pair.join('=')));
  const databases = readSettings({ ...options, masterIp, param: [...(options.param ?? []), ...rest] });
  const parked = findMissingParts(cib, { resource: databases.id, databases }).map(
    ({ section, definition }): Parked => ({
      section: section === 'resources' ? section : 'constraints',
      xml: definition.xml,
    }),
  );
  return { resource: databases.id, parameters: databases.parameters, parked };
}

export async function planToPacemaker(
  cib: Cib,
  earlier: Migration | undefined,
  options: SetupOptions & Login,
): Promise<Plan> {
  const raft = openRaft(options);
  const seen = await raft.observe();
  const { cluster } = seen;
  refuseIf(refuseUnhealthy(cluster));
  const [shell, mon] = [new Nodes(options), await runCrmMon(cib)];
  const examined = await Promise.all(
    cluster.members.map(async ({ node: host, raft: { address = '', servers = {} } = {} }) => {
      const files = Object.fromEntries(OVN_DATABASES.map(({ key }) => [key, servers[key]?.paths.file ?? '']));
      const answers = await examineNode(shell, host, { files, agents: [AGENT.type], tools: [], ports: [] });
      const shown = mon.nodes.find(({ name }) => name === answers('name')[0]);
      if (!shown?.online || shown.standby || shown.maintenance)
        throw new Refusal({
          code: 'no-pacemaker',
          why: `${host} is not an active node of this Pacemaker cluster`,
        });
      refuseIf(refuseNode('pacemaker', host, answers));
      await shell.read(shown.name, { text: 'true', args: [] }).catch(refuseUnreached(shown.name));
      return { member: { node: shown.name, address, files: readFiles(answers) }, answers };
    }),
  );
  await requireWorkshop(examined.map(({ answers }) => answers));

  const serving = await readServing(raft, seen, earlier?.parameters ?? {});
  const runsNorthd = examined.some(({ answers }) => answers('northd').length > 0);
  // peer_address differs by node, and only what was parked has the rules for that.
  const had = { ...earlier?.parameters };
  delete had.peer_address;
  const implied = {
    manage_northd: runsNorthd ? 'yes' : 'no',
    ...had,
    ...serving,
    ...Object.fromEntries([LISTEN_WIDELY]),
  };
  const resource =
    (earlier && reuseParked(cib, earlier, options, serving)) ??
    defineAfresh(cib, { ...options, resource: options.resource ?? earlier?.resource }, implied);
  const record = begin({ ...resource, to: 'pacemaker', members: examined.map(({ member }) => member) });
  for (const { key, tls } of specify(record).databases) {
    const choice = `${key}_master_protocol`;
    const isChosen = options.param?.some((pair) => pair.trim().startsWith(choice));
    if (tls || isChosen || !requireServer(seen, cluster.raft.own, key).address?.startsWith('ssl:')) continue;
    const why = `the members speak TLS and the clients of ${key} do not, and under Pacemaker one protocol serves both: choose it with --param ${choice}=`;
    throw new Refusal({ code: 'unsupported', why });
  }
  requireReadableFloor(cib, record.resource);
  await tryOut(cib, enteringPacemaker(cib, record));
  return { record, seen };
}
