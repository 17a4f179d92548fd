import { findHost, listReplicas } from '../../../agents/lib/cib/bundle';
import { type Cib, readScore } from '../../../agents/lib/cib/cib';
import { isSticky, listFollowers, readClaims } from '../../../agents/lib/cib/claims';
import type { CrmMon, ShownNode } from '../../../agents/lib/cib/crm-mon';
import { listEligible } from '../../../agents/lib/cib/eligibility';
import { readOwnConstraints } from '../../../agents/lib/cib/own-constraints';
import { readStored } from '../../../agents/lib/cib/records';
import { readTransientAttribute } from '../../../agents/lib/cib/status';
import { LastSeen, seenKey } from '../../../schemas/installation';
import { MemberReport } from '../../../schemas/member-report';
import { reportAttribute, scoreAttribute } from '../../../schemas/names';
import type { FailedAction, Member, Observed, OwnConstraint } from '../../../schemas/observed';
import { readBoolean } from '../../../schemas/parameter';
import { readRecord, valueOf } from '../../../schemas/record';
import { readCib } from './cib';
import { findStarted, type Instance, readFailures, readInstances, runCrmMon } from './crm-mon';
import { applyReports } from './decide/membership';
import { findHostFolders } from './host-files';
import { readMendFacts } from './mend-facts';
import { readPlacements } from './placements';
import { readFloor, readUpdate } from './records';
import { explainReported } from './reported-failures';
import { bareAddress, findResource, findVip, type Resource } from './resource';

/** What was observed, with the CIB that it was read from, against which a change can be guarded. */
export interface Observation {
  cib: Cib;
  resource: Resource;
  cluster: Observed;
}

function readMember(cib: Cib, resource: Resource, host: ShownNode, instance: Instance | undefined): Member {
  const { name: node, online, unclean, standby, maintenance } = host;
  const score = readTransientAttribute(cib, node, scoreAttribute(resource.id));
  const up = online && !unclean;
  const reports = up && resource.agent === 'baton';
  return {
    node,
    role: up ? (instance?.role ?? 'stopped') : 'offline',
    pending: up ? instance?.pending : undefined,
    report: reports
      ? valueOf(readRecord(MemberReport, readTransientAttribute(cib, node, reportAttribute(resource.id))))
      : undefined,
    lastSeen: valueOf(readStored(cib, LastSeen, seenKey(resource.id, node))),
    score: score ? readScore(score) : undefined,
    standby,
    maintenance,
  };
}

function readVip(cib: Cib, mon: CrmMon, resource: Resource): Observed['vip'] {
  const { master_ip = '', listen_on_master_ip_only = '' } = resource.parameters;
  const address = bareAddress(master_ip);
  const vip = findVip(cib, address);
  if (!vip) return undefined;
  // A load balancer's address is wherever the balancer is.
  const balanced = readBoolean(listen_on_master_ip_only.trim()) === false;
  if (balanced && !listFollowers(cib, resource).includes(vip.id)) return undefined;
  return { id: vip.id, address, node: findStarted(mon, vip.id) };
}

/**
 * In a bundle, a member also fails to start with its container, or the connection to it. Their other failures
 * are left out: Pacemaker has replaced the container by then, and clearing one would restart it once more.
 */
function listFailures(cib: Cib, mon: CrmMon, { id }: Resource, instances: Instance[]): FailedAction[] {
  const parts = listReplicas(cib, id).flatMap(({ container, guest }) => [container, guest]);
  return [
    ...readFailures(mon, id, instances)
      .map((each) => ({ ...each, node: findHost(cib, id, each.node) }))
      .map((each) => explainReported(cib, id, each)),
    ...parts.flatMap((part) =>
      readFailures(mon, part, [])
        .filter(({ action }) => action === 'start')
        .map((each) => ({ ...each, reason: `${part}: ${each.reason}` })),
    ),
  ];
}

/** Only a new container runs a new image, so a member that is kept out has not stopped until its container has. */
function awaitContainer(instance: Instance, constraints: OwnConstraint[]): Instance {
  const keptOut = constraints.some(({ kind, node }) => kind === 'keep-out' && node === instance.host);
  return keptOut && instance.role === 'stopped' ? { ...instance, pending: 'stop' } : instance;
}

function readCluster(cib: Cib, mon: CrmMon, resource: Resource): Observed {
  const constraints = readOwnConstraints(cib, resource);
  const instances = readInstances(mon, resource).map((instance) =>
    resource.parent.kind === 'bundle' ? awaitContainer(instance, constraints) : instance,
  );
  const vip = readVip(cib, mon, resource);
  const placements = readPlacements(cib, mon, resource, vip?.id);
  const eligible = listEligible(cib, [resource.id, resource.parent.id]).map(({ name }) => name);
  const guests = listReplicas(cib, resource.id).map(({ guest }) => guest);
  const vacancy = instances.some(({ host }) => host === undefined);

  const members = mon.nodes.flatMap((host) => {
    const { name } = host;
    const instance = instances.find((each) => each.host === name);
    const expected =
      constraints.some(({ node }) => node === name) ||
      (vacancy && eligible.includes(name) && !guests.includes(name));
    return instance || expected ? [readMember(cib, resource, host, instance)] : [];
  });
  return {
    backend: 'pacemaker',
    resource: resource.id,
    parent: resource.parent,
    agent: resource.agent,
    quorum: mon.quorum,
    managed: instances.every(({ managed }) => managed),
    disabled: instances.some(({ disabled }) => disabled),
    members: applyReports(members.sort((a, b) => a.node.localeCompare(b.node, 'en', { numeric: true }))),
    vip,
    ...findHostFolders({ cib, resource }),
    floor: valueOf(readFloor(cib, resource.id)),
    failures: listFailures(cib, mon, resource, instances),
    placements,
    constraints,
    ...readClaims(cib, resource.id),
    mendFacts: readMendFacts(cib, mon, resource.id, vip?.id),
    sticky: isSticky(cib, resource),
    now: Date.now(),
  };
}

/** `name` is what `--resource` gave, if anything. */
export async function observe(name: string | undefined, reading = readCib()): Promise<Observation> {
  const cib = await reading;
  const resource = findResource(cib, name);
  const [mon, update] = await Promise.all([runCrmMon(cib), readUpdate(cib, resource.id)]);
  return { cib, resource, cluster: { ...readCluster(cib, mon, resource), ...update } };
}
