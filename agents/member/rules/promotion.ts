import type { Floor } from '../../../schemas/floor';
import { formatPosition, type PositionRecord } from '../../../schemas/position';
import { isAheadOfData } from './ahead';
import { nextCopyStep, waitForBusySource } from './copying';
import { findSalvaged, judgeFitness, RECORDS_REWOUND } from './fitness';
import { isSpareTermFree } from './hand-over';
import { raiseFloor, raiseToSeal } from '../../lib/protocol/floor';
import type { Database, Listener, Observed } from '../../lib/protocol/observed';
import { findMaster, remoteOf, stillServing } from './peers';
import { heldCopy, positionOf, reportedPosition } from '../../lib/protocol/positions';
import { decideSchemaMove } from '../../lib/protocol/schema-move';
import type { Reason, Step } from '../../lib/protocol/step';

/** A copy from further back than this many terms is set aside rather than recognised. */
const FORKS_KEPT = 16;
const SCHEMA_SETS_KEPT = 64;

/** Begins the id of a history that was made outside any cluster. */
export const LONE_HISTORY = 'lone-';

type PromoteStep = Step | ({ kind: 'refuse' } & Reason) | { kind: 'take-over'; term: number };

function nextTerm(observed: Observed): number {
  const { databases, peers, floor } = observed;
  const seen = databases.flatMap(({ key, copy }) => [
    positionOf(copy),
    ...peers.flatMap((peer) => [reportedPosition(peer.report, key), positionOf(remoteOf(peer, key)?.copy)]),
  ]);
  const [taken, reserved] = [Math.max(0, ...seen.map((position) => position?.term ?? 0)), floor?.term ?? 0];
  return taken < reserved && isSpareTermFree(observed) ? reserved : 1 + Math.max(reserved, taken);
}

/** Promote checks again what the score claimed, and catches up first. It takes over whole and parked. */
export function nextPromoteStep(observed: Observed): PromoteStep {
  // A term taken by hand would put a stale copy ahead of the whole cluster.
  const histories = observed.databases.map((database) => positionOf(heldCopy(database))?.history);
  if (observed.alone && histories.some((history) => history?.startsWith(LONE_HISTORY) === false)) {
    return {
      kind: 'refuse',
      code: 'outside-cluster',
      why: 'these files belong to a cluster, and only its Pacemaker may promote them',
    };
  }
  const rival = findMaster(observed) ?? observed.peers.find((peer) => stillServing(peer).length > 0);
  if (rival) return { kind: 'refuse', code: 'rival-master', why: `${rival.node} is still the master` };
  const copying = observed.databases.some(({ copy }) => copy.kind === 'empty');
  const busy = copying ? waitForBusySource(observed) : undefined;
  if (busy) return busy;
  if (observed.floorRecord === 'rewound') return { kind: 'wait', ...RECORDS_REWOUND };

  const fitness = judgeFitness(observed);
  if (!fitness.fit) return { kind: 'refuse', code: fitness.code, why: fitness.why };
  const step = nextCopyStep(observed, (key) =>
    observed.peers.find(({ node }) => node === fitness.catchUp[key]),
  );
  if (step) return step;

  // The stream from a source that is ahead may be dead without a sign. A fresh copy is sure to arrive.
  const behind = Object.keys(fitness.catchUp);
  if (behind.length > 0)
    return { kind: 'park', keys: behind, code: 'behind', why: 'the source is still ahead' };
  return { kind: 'take-over', term: nextTerm(observed) };
}

/**
 * OVS 3.1.0 makes open peer sessions writable at a promotion, so they are ended first. An upstream keeps them, and so
 * its follower's stream, unless a conversion has ended that anyway.
 */
export function listClosedForPromotion(observed: Observed): Listener[] {
  const hasFollower = observed.peers.some(({ report }) => report?.relayed && report.source === observed.node);
  return hasFollower && decideSchemaMove(observed).kind !== 'convert' ? ['local'] : ['local', 'peer'];
}

/** The floor with `term` taken. A salvage of this member stands until the promotion has raised the floor. */
export function reserveTerm({ node, databases, floor }: Observed, term: number): Floor {
  const salvage = floor?.salvage?.node === node ? floor.salvage : undefined;
  // The last master may raise it to its seal at any moment, which this must not undo.
  const own = Object.fromEntries(databases.map(({ key, copy }) => [key, positionOf(copy)]));
  const sealed = floor?.spare && raiseToSeal(floor, own, [node]);
  return { ...(sealed ?? raiseFloor(floor, {}, floor?.holders ?? [])), term, spare: undefined, salvage };
}

/** For the history: what the data tells of how the last master ended. */
export function explainPromotion(observed: Observed): string {
  const positions = observed.databases.flatMap((database) => positionOf(heldCopy(database)) ?? []);
  const at = [...new Set(positions.map(formatPosition))].join(' and ') || 'no position';
  if (findSalvaged(observed) === observed.node)
    return `${observed.floor?.salvage?.by ?? ''} salvaged the copy at ${at}`;
  if (positions.length === 0) return 'there was no history yet';
  return `the last master ${positions.every(({ sealed }) => sealed) ? 'handed over' : 'was lost'} at ${at}`;
}

/** For the history: which schemas this promotion moves, if any. */
export function explainConversion(observed: Observed): string | undefined {
  const { databases, peers } = observed;
  const move = decideSchemaMove(observed);
  if (move.kind === 'convert') {
    const changes = databases
      .filter(({ key }) => move.keys.includes(key))
      .map(({ key, live, installed }) => `${key} ${live.version} to ${installed?.version ?? ''}`);
    return `newer schemas are installed: ${changes.join(', ')}`;
  }
  if (!isAheadOfData(observed)) return undefined;
  // The data has only a hash of the schemas that it was served with.
  const last =
    peers.find(({ report }) => report?.role === 'master') ??
    peers.find(({ report }) => report?.role === 'backup' && !report.ahead);
  const changes = databases.flatMap(({ key, live }) => {
    const old = last?.report?.databases[key]?.live;
    return old?.hash === live.hash ? [] : `${key} ${old ? `${old.version} ` : ''}to ${live.version}`;
  });
  return `it had converted ahead: ${changes.join(', ')}`;
}

interface NewTerm {
  term: number;
  tag: string;
  /** Used if no database has a history yet. */
  newHistory: string;
  /** The hashes of the schema sets served from now on and until now. */
  schemaSets: string[];
}

/** Rule 5: the first position of a term, which remembers where it forked from. */
export function openTerm(
  database: Database,
  all: Database[],
  { term, tag, newHistory, schemaSets }: NewTerm,
): PositionRecord {
  const history = all.map(({ copy }) => positionOf(copy)?.history).find(Boolean) ?? newHistory;
  const old = database.copy.kind === 'placed' ? database.copy.record : undefined;
  return {
    format: 1,
    at: { history, term, tag, step: 0, sealed: false },
    forks: old ? [old.at, ...old.forks].slice(0, FORKS_KEPT) : [],
    schemas: [...new Set([...schemaSets, ...(old?.schemas ?? [])])].slice(0, SCHEMA_SETS_KEPT),
  };
}

export function advanceStep(record: PositionRecord, sealed: boolean): PositionRecord {
  return { ...record, at: { ...record.at, step: record.at.step + 1, sealed } };
}
