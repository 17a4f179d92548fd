import { readPairs, select, type XmlElement } from '../../agents/pacemaker/xml';
import { Floor } from '../../schemas/floor';
import { MemberReport } from '../../schemas/member-report';
import { floorProperty, reportAttribute, scoreAttribute } from '../../schemas/names';
import type { Member, Observed } from '../../schemas/observed';
import { readRecord, valueOf } from '../../schemas/record';
import { type Cib, readCib } from './cib';
import { readOwnConstraints } from './constraints';
import { findStarted, type Instance, readFailures, readInstances, runCrmMon } from './crm-mon';
import { applyReports, isExpected } from './decide/membership';
import { isOptIn, readPlacements, readScore } from './placements';
import { bareAddress, findResource, findVip, idOf, type Resource } from './resource';

/** What was observed, with the CIB that it was read from, against which a change can be guarded. */
export interface Sighting {
  cib: Cib;
  resource: Resource;
  cluster: Observed;
}

function readMember(cib: Cib, resource: Resource, host: XmlElement, instance: Instance | undefined): Member {
  const { name: node = '', online, standby, maintenance } = host.attributes;
  const state = select(cib.root, 'status', 'node_state').find(({ attributes }) => attributes.uname === node);
  const attributes = state && readPairs(state, 'transient_attributes', 'instance_attributes');
  const score = attributes?.get(scoreAttribute(resource.id));
  const up = online === 'true' && host.attributes.unclean !== 'true';
  const reports = up && resource.agent === 'baton';
  return {
    node,
    role: up ? (instance?.role ?? 'stopped') : 'offline',
    pending: up ? instance?.pending : undefined,
    report: reports
      ? valueOf(readRecord(MemberReport, attributes?.get(reportAttribute(resource.id))))
      : undefined,
    score: score ? readScore(score) : undefined,
    standby: standby === 'true',
    maintenance: maintenance === 'true',
  };
}

function readVip(cib: Cib, mon: XmlElement, { parameters }: Resource): Observed['vip'] {
  const address = bareAddress(parameters.master_ip ?? '');
  const vip = findVip(cib, address);
  return vip && { id: idOf(vip), address, node: findStarted(mon, idOf(vip)) };
}

function readCluster(cib: Cib, mon: XmlElement, resource: Resource): Observed {
  const instances = readInstances(mon, resource);
  const vip = readVip(cib, mon, resource);
  const placements = readPlacements(cib, mon, resource, vip?.id);
  const constraints = readOwnConstraints(cib, resource);
  const optIn = isOptIn(cib, resource);
  const vacancy = instances.some(({ host }) => host === undefined);

  const members = select(mon, 'nodes', 'node').flatMap((host) => {
    const { name = '', type } = host.attributes;
    const instance = instances.find((each) => each.host === name);
    const expected =
      constraints.some(({ node }) => node === name) ||
      (vacancy && (optIn || type === 'member') && isExpected(name, placements, optIn));
    return instance || expected ? [readMember(cib, resource, host, instance)] : [];
  });
  const properties = readPairs(cib.root, 'configuration', 'crm_config', 'cluster_property_set');
  return {
    resource: resource.id,
    parent: resource.parent,
    agent: resource.agent,
    quorum: select(mon, 'summary', 'current_dc')[0]?.attributes.with_quorum === 'true',
    managed: instances.every(({ managed }) => managed),
    disabled: instances.some(({ disabled }) => disabled),
    members: applyReports(members.sort((a, b) => a.node.localeCompare(b.node, 'en', { numeric: true }))),
    vip,
    floor: valueOf(readRecord(Floor, properties.get(floorProperty(resource.id)))),
    failures: readFailures(mon, resource.id, instances),
    placements,
    constraints,
  };
}

/** `name` is what `--resource` gave, if anything. */
export async function observe(name: string | undefined): Promise<Sighting> {
  const cib = await readCib();
  const resource = findResource(cib, name);
  return { cib, resource, cluster: readCluster(cib, await runCrmMon(cib), resource) };
}
