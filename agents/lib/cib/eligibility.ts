import { INFINITY } from '../../../schemas/observed';
import { readBoolean } from '../../../schemas/parameter';
import type { Cib } from './cib';
import { type Clause, listClauses, type Weight } from './location-clauses';
import { type ConfiguredNode, listNodes } from './nodes';
import { readProperty } from './settings';

// Where the configuration lets a resource run at all. A node that is only out for now may hold data and must be
// waited for, so whatever can change by itself, or is meant to be undone, is taken in the node's favour.

/** Those of `pcs resource ban` and `move`, and those of Baton's updates, hand-overs and restores. */
const TEMPORARY = /^(cli|baton-(keep-out|hand-over|restore))-/;

/** Whether a resource runs only where a location constraint invites it. */
export const isOptIn = (cib: Cib): boolean =>
  readBoolean(readProperty(cib, 'symmetric-cluster') ?? 'true') !== true;

interface Admission {
  node: ConfiguredNode;
  /** A lasting constraint forbids it, or nothing invites it where something must. */
  refusal?: 'banned' | 'uninvited';
  /** Whether a constraint invites it there. */
  invited: boolean;
}

function weighAtBest(clause: Clause, node: ConfiguredNode): Weight | undefined {
  const weight = clause.on === 'member' ? clause.weigh(node, node.lastingAttribute, true) : undefined;
  const binds = weight?.sure && !TEMPORARY.test(clause.id);
  return weight && (binds || weight.score >= 0) ? weight : undefined;
}

/** For each node of the configuration. `lineage` is as for `listClauses`. */
function judgeNodes(cib: Cib, lineage: string[]): Admission[] {
  const clauses = listClauses(cib, lineage);
  const exclusive = clauses.some((clause) => clause.exclusive);
  const needsInvitation = exclusive || isOptIn(cib);
  return listNodes(cib).map((node) => {
    const weights = clauses.flatMap((clause) => {
      const weight = weighAtBest(clause, node);
      return weight ? { score: weight.score, invites: clause.exclusive || !exclusive } : [];
    });
    const scores = weights.map(({ score }) => score);
    // Any score below zero keeps a resource off a node.
    const banned =
      node.type === 'ping' || scores.includes(-INFINITY) || scores.reduce((a, b) => a + b, 0) < 0;
    if (banned) return { node, refusal: 'banned', invited: false };
    const invited = weights.some(({ invites }) => invites);
    return { node, refusal: needsInvitation && !invited ? 'uninvited' : undefined, invited };
  });
}

/** The nodes that may run the resource, now or later. A Pacemaker Remote node counts only if it is invited. */
export const listEligible = (cib: Cib, lineage: string[]): ConfiguredNode[] =>
  judgeNodes(cib, lineage)
    .filter(({ node, refusal, invited }) => !refusal && (node.type !== 'remote' || invited))
    .map(({ node }) => node);

/** The cluster's own nodes on which it lacks only an invitation. */
export const listUninvited = (cib: Cib, lineage: string[]): string[] =>
  judgeNodes(cib, lineage)
    .filter(({ node, refusal }) => refusal === 'uninvited' && node.type !== 'remote')
    .map(({ node }) => node.name);

/** The nodes that may run it, or if there is none, those to invite it to. */
export function listHosts(cib: Cib, lineage: string[]): string[] {
  const eligible = listEligible(cib, lineage).map(({ name }) => name);
  return eligible.length > 0 ? eligible : listUninvited(cib, lineage);
}

/** The outermost resource of a lineage, and the nodes to invite it to. */
export interface Invitation {
  resource: string;
  nodes: string[];
}

/** For a resource that may run nowhere, if an invitation would change that. */
export function findMissingInvitation(cib: Cib, lineage: string[]): Invitation | undefined {
  const nodes = listUninvited(cib, lineage);
  const isStranded = nodes.length > 0 && listEligible(cib, lineage).length === 0;
  return isStranded ? { resource: lineage.at(-1) ?? '', nodes } : undefined;
}
