import type { Placement } from '../../../schemas/observed';
import { findGuest } from './bundle';
import type { Cib } from './cib';
import { type Clause, listClauses, type Weight } from './location-clauses';
import { type ConfiguredNode, listNodes } from './nodes';
import { readOwnConstraints, type ResourceIds } from './own-constraints';
import { findById, listLineageIds } from './resources';

/** In a bundle, a constraint may also name the guest, on which Pacemaker judges the master's role. */
function weighNow(clause: Clause, node: ConfiguredNode, guest: string | undefined): Weight | undefined {
  const onHost = clause.weigh(node, node.attribute, false);
  if (onHost || guest === undefined || clause.on !== 'master') return onHost;
  return clause.weigh({ name: guest }, (name) => (name === '#uname' ? guest : undefined), false);
}

function listLineageOf(cib: Cib, id: string): string[] {
  const resource = findById(cib, id);
  return resource ? listLineageIds(resource) : [id];
}

/** The operator's location constraints on the resource, and on `followers`, which run with its master, as of now. */
export function readLocations(cib: Cib, resource: ResourceIds, followers: string[]): Placement[] {
  const own = readOwnConstraints(cib, resource).map(({ id }) => id);
  const nodes = listNodes(cib).map((node) => ({ node, guest: findGuest(cib, resource.id, node.name) }));
  const place = (lineage: string[], on?: 'master'): Placement[] =>
    listClauses(cib, lineage).flatMap((clause) =>
      nodes.flatMap(({ node, guest }) => {
        const weight = weighNow(clause, node, guest);
        if (!weight?.sure || clause.on === 'none' || own.includes(clause.id)) return [];
        return { id: clause.id, node: node.name, score: weight.score, on: on ?? clause.on };
      }),
    );
  return [
    ...place([resource.id, resource.parent.id]),
    ...followers.flatMap((id) => place(listLineageOf(cib, id), 'master')),
  ];
}
