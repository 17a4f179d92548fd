import type { CibView, Steering } from '../../../agents/lib/cib/cib-view';
import { deriveFloor } from '../../../agents/lib/protocol/floor';
import { readLagging } from '../../../agents/lib/protocol/lagging';
import type { Records } from '../../../agents/lib/protocol/rewind';
import type { Board } from '../../../agents/lib/protocol/successor';
import { type Claim, Claims, claimsKey } from '../../../schemas/claims';
import { Floor } from '../../../schemas/floor';
import { LastSeen, seenKey } from '../../../schemas/installation';
import { leadsTo } from '../../../schemas/member-report';
import { floorKey } from '../../../schemas/names';
import type { OwnConstraint } from '../../../schemas/observed';
import { formatPosition } from '../../../schemas/position';
import { formatRecord, readRecord, valueOf } from '../../../schemas/record';
import { replan } from './pacemaker';
import { type Attributes, EPOCH, type Node, RESOURCE, type World } from './world';

/** The configuration. Each change makes a new one. */
export interface Cib {
  readonly records: Records;
  readonly constraints: OwnConstraint[];
  readonly version: number;
}

export const FLOOR_KEY = floorKey(RESOURCE);

export const cibOf = (world: World, node: Node | undefined) => node?.ownCib ?? world.cib;

/** One of two nodes keeps quorum alone. */
export const hasQuorum = (world: World, node: Node) =>
  world.quorate && (node.ownCib === undefined || world.nodes.length === 2);

/** Until Corosync has given up on a silent node, no message gets round its ring. */
export const isRingWhole = ({ nodes }: World, node: Node) =>
  node.ownCib !== undefined || !nodes.some(({ votes, powered, isolated }) => votes && (!powered || isolated));

export function changeCib(world: World, node: Node | undefined, change: Partial<Cib>): void {
  const changed = { ...cibOf(world, node), ...change, version: ++world.pids };
  if (node?.ownCib) node.ownCib = changed;
  else {
    world.oldCibs.push(world.cib);
    world.cib = changed;
  }
  world.changed = world.now;
  world.noteCibWrite();
  replan(world);
}

export function storeRecord(
  world: World,
  node: Node | undefined,
  name: string,
  record: object | undefined,
): void {
  const others = Object.entries(cibOf(world, node).records).filter(([key]) => key !== name);
  changeCib(world, node, {
    records: Object.fromEntries(record ? [...others, [name, formatRecord(record)]] : others),
  });
}

export const storeClaims = (world: World, node: Node | undefined, claims: Claim[]) =>
  storeRecord(world, node, claimsKey(RESOURCE), claims.length > 0 ? { format: 1, claims } : undefined);

function describe({ report, score }: Attributes): string {
  const positions = Object.values(report?.databases ?? {}).map(({ position }) =>
    position ? formatPosition(position) : 'none',
  );
  const source = report?.source && `from ${report.source}`;
  return [report?.role, report?.sync, source, positions.join('/'), score, report?.unfit?.code]
    .filter(Boolean)
    .join(', ');
}

/** Returns at once. One node's attributes arrive in order, and later, and go with the node. */
export function writeAttributes(world: World, node: Node, change: Attributes): void {
  const { attributes } = node;
  const deliver = () => {
    if (node.attributes !== attributes) return;
    // attrd passes over a value that it has already.
    if (change.report || change.score !== attributes.score) world.noteCibWrite();
    Object.assign(attributes, change);
    if (change.report?.unfit) world.seen.add(change.report.unfit.code);
    world.note(node, 'attributes', world.trace && describe(attributes));
    replan(world);
  };
  const ringDue = isRingWhole(world, node) ? 0 : world.faultsEnd + 1;
  node.attributesDue = Math.max(node.attributesDue, ringDue, world.now + world.dice.between(2, 30));
  world.scheduler.after(node.attributesDue - world.now, deliver);
}

const parsed = new WeakMap<Records, ReturnType<typeof parseRecords>>();

const parseRecords = ({ nodes }: World, records: Records) => ({
  floor: readRecord(Floor, records[FLOOR_KEY]),
  claims: valueOf(readRecord(Claims, records[claimsKey(RESOURCE)]))?.claims ?? [],
  lagging: readLagging(records, RESOURCE),
  lastSeen: nodes.map(({ name }) => valueOf(readRecord(LastSeen, records[seenKey(RESOURCE, name)]))),
});

export function readRecords(world: World, { records } = world.cib) {
  if (!parsed.has(records)) parsed.set(records, parseRecords(world, records));
  return parsed.get(records)!;
}

const sees = (reader: Node | undefined, node: Node) =>
  reader?.ownCib ? node === reader : node.membership === 'online';

export function readBoard(world: World, reader?: Node): Board {
  const cib = cibOf(world, reader);
  const members = world.nodes.map((node) => ({
    node: node.name,
    report: sees(reader, node) ? node.attributes.report : undefined,
  }));
  const master = members.find(({ report }) => report?.role === 'master')?.node;
  return {
    members: world.nodes.map(({ name, attributes: { score }, operation, standby, maintenance }, at) => {
      const { report } = members[at]!;
      return {
        node: name,
        role: report?.role ?? 'offline',
        pending: operation?.kind === 'monitor' || operation?.kind === 'probe' ? undefined : operation?.kind,
        sync: leadsTo(members, name, master) ? report?.sync : 'unknown',
        report,
        score: report && score ? Number(score.replace('INFINITY', '1000000')) : undefined,
        standby,
        maintenance,
      };
    }),
    claims: readRecords(world, cib).claims,
    constraints: cib.constraints,
    placements: world.preferred
      ? [{ id: 'cli-prefer', node: world.preferred.name, score: 1e6, on: 'master' }]
      : [],
    failures: world.nodes.flatMap(({ name, lastFailure }) =>
      lastFailure ? { key: name, node: name, ...lastFailure } : [],
    ),
    managed: true,
    now: EPOCH + world.now,
  };
}

export function readCibView(world: World, reader?: Node): CibView {
  const cib = cibOf(world, reader);
  const { floor, claims, lagging, lastSeen } = readRecords(world, cib);
  const nodes = world.nodes.map((node, at) => {
    const isSeen = sees(reader, node);
    const { report, score, reseed } = isSeen ? node.attributes : {};
    const failure = isSeen ? node.lastFailure : undefined;
    return {
      name: node.name,
      eligible: true,
      report,
      score,
      reseed,
      shownDegraded: failure?.exit === 190 || undefined,
      exitReason: node.lastFailure?.reason,
      failedPromotes: isSeen ? node.failedPromotes : undefined,
      lastSeen: lastSeen[at],
      votes: (reader?.ownCib ? isSeen : node.votes) || undefined,
      unmanaged: (!report && node.maintenance) || undefined,
      mayServe:
        node.leftPromoted || (!report && isSeen && node.maintenance && node.role === 'unknown') || undefined,
    };
  });
  const hasClaims = claims.length + cib.constraints.length > 0;
  return {
    configured: true,
    ...deriveFloor(floor, nodes),
    records: cib.records,
    lagging,
    nodes,
    steering: hasClaims ? ({ cib, board: readBoard(world, reader) } as unknown as Steering) : undefined,
  };
}
