import { leadsTo, type MemberReport } from '../../../schemas/member-report';
import type { Member } from '../../../schemas/observed';
import { readBoolean } from '../../../schemas/parameter';
import type { Board } from '../protocol/successor';
import { findGuest } from './bundle';
import { type Cib, readScore } from './cib';
import { isSticky, listFollowers, readClaims } from './claims';
import { readLocations } from './locations';
import { listNodes } from './nodes';
import { readOwnConstraints, type ResourceIds } from './own-constraints';
import { findById, listLineage, readMeta } from './resources';
import { readProperty } from './settings';
import { findResult } from './status';

const ACTIONS = ['start', 'stop', 'promote', 'demote'] as const;

/** In a bundle, a member's history is on its guest node. */
const findHistoryNode = (cib: Cib, resource: string, node: string): string =>
  findGuest(cib, resource, node) ?? node;

const isNodeIn = (cib: Cib, node: string, mode: 'standby' | 'maintenance'): boolean =>
  listNodes(cib).some(({ name, attribute }) => name === node && readBoolean(attribute(mode)));

/** What a node's member has published. */
interface Published {
  name: string;
  eligible: boolean;
  report?: MemberReport;
  score?: string;
}

function readMember(cib: Cib, resource: string, { name, report, score }: Published, fed: boolean): Member {
  const last = findResult(cib, findHistoryNode(cib, resource, name), resource, 'last');
  return {
    node: name,
    role: report?.role ?? 'offline',
    pending: ACTIONS.find((action) => last?.pending && last.action === action),
    sync: fed ? report?.sync : 'unknown',
    report,
    score: score ? readScore(score) : undefined,
    standby: isNodeIn(cib, name, 'standby'),
    maintenance: isNodeIn(cib, name, 'maintenance'),
  };
}

function isManaged(cib: Cib, resource: string): boolean {
  const lineage = listLineage(findById(cib, resource));
  const managed = readMeta(lineage, 'is-managed') ?? 'default';
  const freezes = [readMeta(lineage, 'maintenance'), readProperty(cib, 'maintenance-mode')];
  return (
    (managed.toLowerCase() === 'default' || readBoolean(managed) === true) &&
    !freezes.some((value) => readBoolean(value))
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
      const failure = findResult(cib, findHistoryNode(cib, resource.id, node), resource.id, 'last_failure');
      return failure ? { key: node, node, action: failure.action, reason: failure.exitReason } : [];
    }),
    managed: isManaged(cib, resource.id),
    sticky: isSticky(cib, resource),
    now: Date.now(),
  };
}
