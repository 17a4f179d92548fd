import { leadsTo, type MemberReport } from '../../../schemas/member-report';
import type { Member } from '../../../schemas/observed';
import { readBoolean } from '../../../schemas/parameter';
import { findGuest } from './bundle';
import type { Board } from '../protocol/successor';
import { listLineage, readMeta, readProperty, readScore } from './attribute-sets';
import { type Cib, findById } from './cib';
import { isSticky, listFollowers, readClaims } from './claims';
import { readLocations } from './locations';
import { listNodes } from './node-attributes';
import { readOwnConstraints, type ResourceIds } from './own-constraints';
import { select, type XmlElement } from './xml';

const ACTIONS = ['start', 'stop', 'promote', 'demote'] as const;

/** What Pacemaker has recorded of one operation on one node. */
function findOperation(
  cib: Cib,
  resource: string,
  node: string,
  kind: string,
): XmlElement['attributes'] | undefined {
  const [actor, id] = [findGuest(cib, resource, node) ?? node, `${resource}_${kind}_0`];
  return select(cib.root, 'status', 'node_state')
    .filter(({ attributes }) => attributes.uname === actor)
    .flatMap((state) => select(state, 'lrm', 'lrm_resources', 'lrm_resource', 'lrm_rsc_op'))
    .find(({ attributes }) => attributes.id === id)?.attributes;
}

const isNodeIn = (cib: Cib, node: string, mode: 'standby' | 'maintenance'): boolean =>
  listNodes(cib).some(({ name, attribute }) => name === node && readBoolean(attribute(mode) ?? ''));

/** What a node's member has published. */
interface Published {
  name: string;
  eligible: boolean;
  report?: MemberReport;
  score?: string;
}

function readMember(cib: Cib, resource: string, { name, report, score }: Published, fed: boolean): Member {
  const last = findOperation(cib, resource, name, 'last');
  return {
    node: name,
    role: report?.role ?? 'offline',
    pending: ACTIONS.find((action) => last?.['op-status'] === '-1' && last.operation === action),
    sync: fed ? report?.sync : 'unknown',
    report,
    score: score ? readScore(score) : undefined,
    standby: isNodeIn(cib, name, 'standby'),
    maintenance: isNodeIn(cib, name, 'maintenance'),
  };
}

function isManaged(cib: Cib, resource: string): boolean {
  const primitive = findById(cib, resource);
  const lineage = primitive ? listLineage(primitive) : [];
  const managed = readMeta(lineage, 'is-managed') ?? 'default';
  const freezes = [readMeta(lineage, 'maintenance'), readProperty(cib, 'maintenance-mode')];
  return (
    (managed.toLowerCase() === 'default' || readBoolean(managed) === true) &&
    !freezes.some((value) => readBoolean(value ?? ''))
  );
}

export const isManagedOn = (cib: Cib, resource: string, node: string): boolean =>
  !isNodeIn(cib, node, 'maintenance') && isManaged(cib, resource);

/**
 * The roles are the members' own word, since an agent runs no scheduler. Undefined where there is nothing
 * to judge, and where the record cannot be read: its constraints are then left to lapse.
 */
export function readBoard(cib: Cib, resource: ResourceIds, nodes: Published[]): Board | undefined {
  const { claims, claimsUnreadable } = readClaims(cib, resource.id);
  const constraints = readOwnConstraints(cib, resource);
  if (claimsUnreadable || (claims.length === 0 && constraints.every(({ kind }) => kind === 'keep-out')))
    return undefined;
  const master = nodes.find(({ report }) => report?.role === 'master')?.name;
  const members = nodes.map(({ name, report }) => ({ node: name, report }));
  return {
    members: nodes
      .filter(({ eligible }) => eligible)
      .map((node) => readMember(cib, resource.id, node, leadsTo(members, node.name, master))),
    claims,
    constraints,
    placements: readLocations(cib, resource, listFollowers(cib, resource)),
    failures: nodes.flatMap(({ name: node }) => {
      const failure = findOperation(cib, resource.id, node, 'last_failure');
      return failure
        ? { key: node, node, action: failure.operation ?? '', reason: failure['exit-reason'] ?? '' }
        : [];
    }),
    managed: isManaged(cib, resource.id),
    sticky: isSticky(cib, resource),
    now: Date.now(),
  };
}
