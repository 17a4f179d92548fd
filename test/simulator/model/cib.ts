import type { Floor } from '../../../schemas/floor';
import { formatPosition } from '../../../schemas/position';
import { ActionFailure, type Attributes, type Node, record, type World } from './world';

export const hasQuorum = (world: World, node: Node) => world.quorate && !node.isolated;

/** Returns at once. One node's attributes arrive in order, and later. */
export function writeAttributes(node: Node, attributes: Attributes): void {
  node.inTransit = [...node.inTransit, attributes];
}

export function deliverAttributes(world: World, node: Node, count = node.inTransit.length): void {
  if (count === 0) return;
  for (const attributes of node.inTransit.slice(0, count))
    node.attributes = { ...node.attributes, ...attributes };
  node.inTransit = node.inTransit.slice(count);
  record(world, node, 'attributes', world.trace && describeAttributes(node.attributes));
}

function describeAttributes({ report, score }: Attributes): string {
  const positions = Object.values(report?.databases ?? {}).map(({ position }) =>
    position ? formatPosition(position) : 'none',
  );
  const source = report?.source && `from ${report.source}`;
  const parts = [report?.role, report?.sync, source, positions.join('/'), score, report?.unfit?.code];
  return parts.filter(Boolean).join(', ');
}

export const readReport = (reader: Node, node: Node) =>
  node.membership === 'online' && !reader.isolated ? node.attributes.report : undefined;

export function writeFloor(world: World, node: Node, floor: Floor): void {
  if (!hasQuorum(world, node)) throw new ActionFailure('this node has no quorum');
  world.floor = floor;
  record(world, node, 'floor', world.trace && Object.values(floor.positions).map(formatPosition).join('/'));
}
