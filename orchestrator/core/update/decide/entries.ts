import { isKeptOut, type Member, type Observed } from '../../../../schemas/observed';
import type { NodeEntry, NodeState, UpdateRecord } from '../../../../schemas/update-record';

export const findEntry = ({ nodes }: UpdateRecord, node: string): NodeEntry | undefined =>
  nodes.find((entry) => entry.node === node);

export function amendEntry(record: UpdateRecord, node: string, changes: Partial<NodeEntry>): UpdateRecord {
  const nodes = record.nodes.map((entry) => (entry.node === node ? { ...entry, ...changes } : entry));
  return { ...record, nodes };
}

/** The constraint says whether a node is out, since someone may have added or deleted it by hand. */
export function stateOf(cluster: Observed, { node, state }: NodeEntry): NodeState {
  const keptOut = isKeptOut(cluster, node);
  if (state === 'waiting') return keptOut ? 'out' : state;
  if (state === 'out' || state === 'running') return keptOut ? state : 'waiting';
  return keptOut ? 'updated' : state;
}

/** The node that has been begun and not finished. Of several, the one that is nearest to serving again. */
export function findCurrent(cluster: Observed, { nodes }: UpdateRecord): NodeEntry | undefined {
  const states: NodeState[] = ['joined', 'updated', 'running', 'out'];
  return states.flatMap((state) =>
    nodes.filter((entry) => !entry.deferred && stateOf(cluster, entry) === state),
  )[0];
}

export const listWaiting = (cluster: Observed, { nodes }: UpdateRecord): string[] =>
  nodes.filter((entry) => !entry.deferred && stateOf(cluster, entry) === 'waiting').map(({ node }) => node);

export const listDone = ({ nodes }: UpdateRecord): string[] =>
  nodes.filter(({ state, deferred }) => state === 'done' && !deferred).map(({ node }) => node);

export const listLeft = ({ nodes }: UpdateRecord): string[] =>
  nodes.filter(({ state }) => state !== 'done').map(({ node }) => node);

/** The members on which the update relies. */
export const listPresent = ({ members }: Observed, record: UpdateRecord): Member[] =>
  members.filter(({ node }) => !findEntry(record, node)?.deferred);
