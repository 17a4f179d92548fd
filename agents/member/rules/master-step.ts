import type { Floor } from '../../../schemas/floor';
import { formatPosition, type Position } from '../../../schemas/position';
import { nextFileStep, nextPeerListenerStep } from './copying';
import { DISK_FULL, RECORDS_REWOUND } from './fitness';
import type { Observed, Peer } from '../../lib/protocol/observed';
import { withSpareTerm } from './hand-over';
import { followersOf, namesOf } from './peers';
import { positionOf, reaches, reportedPosition, samePosition, sameTerm } from '../../lib/protocol/positions';
import type { Step } from '../../lib/protocol/step';
import { raiseFloor } from '../../lib/protocol/floor';

type Positions = Record<string, Position>;

/** A backup flushes its files before it reports a position, so what it reports it holds durably. */
export function reportsHolding({ report }: Peer, positions: Positions): boolean {
  const marks = Object.entries(positions);
  return marks.length > 0 && marks.every(([key, mark]) => reaches(reportedPosition(report, key), mark));
}

/** An upstream that has named its follower as lagging cannot see it catch up elsewhere. Only the next step ends its word. */
function hasLeftUpstream({ peers, lagging = {} }: Observed, node: string, positions: Positions): boolean {
  const source = peers.find((peer) => peer.node === node)?.report?.source;
  return Object.entries(lagging).some(
    ([upstream, { master, nodes, at }]) =>
      !master &&
      source !== undefined &&
      source !== upstream &&
      nodes.includes(node) &&
      Object.values(positions).some((position) => reaches(at, position) && sameTerm(at, position)),
  );
}

/** Rule 5: whoever has stopped following must be left behind the master's step. */
function nextPositionStep(observed: Observed, positions: Positions): Step | undefined {
  const { databases, peers } = observed;
  const followers = namesOf(followersOf(peers));
  const erased = databases.find(({ key, copy }) => !samePosition(positionOf(copy), positions[key]));
  if (erased) {
    return {
      kind: 'advance-step',
      followers,
      code: 'position-erased',
      why: `a client changed ${erased.key}'s position`,
    };
  }
  const noted = databases.flatMap(({ note }) => note?.followers ?? []);
  const atThisStep = peers.filter(({ report }) =>
    databases.every(({ key }) => samePosition(reportedPosition(report, key), positions[key])),
  );
  const mayHoldStep = new Set([...noted, ...namesOf(atThisStep)]);
  const dropped = [...mayHoldStep].filter(
    (node) => !followers.includes(node) || hasLeftUpstream(observed, node, positions),
  );
  if (dropped.length > 0) {
    return {
      kind: 'advance-step',
      followers,
      code: 'backup-dropped',
      why: `${dropped.join(', ')} stopped following`,
    };
  }
  // A backup reads the first note alone, which a step that failed half-way may have left out.
  const joined = followers.filter((node) => !databases.every(({ note }) => note?.followers.includes(node)));
  if (joined.length === 0) return undefined;
  return { kind: 'note-followers', followers, code: 'backup-joined', why: `${joined.join(', ')} joined` };
}

/**
 * An old CIB has let this member be promoted past a later term, which has since come to light. Only a still later term
 * puts what it has served ahead of that.
 */
function nextTermStep({ floor, peers }: Observed, positions: Positions): Step | undefined {
  const passed = Object.entries(floor?.positions ?? {}).find(([key, mark]) => {
    const own = positions[key];
    return own?.history === mark.history && own.term <= mark.term && !sameTerm(own, mark);
  });
  if (!floor || !passed) return undefined;
  const reason = {
    code: 'floor-ahead',
    why: `the floor is at ${formatPosition(passed[1])}, in a term that this master has not seen`,
  };
  if (peers.some(({ report }) => report?.role === 'master')) return { kind: 'wait', ...reason };
  return { kind: 'new-term', floor: { ...floor, term: floor.term + 1, spare: undefined }, ...reason };
}

/** Rule 6: the floor follows the data, but is not raised past the last backup that could take over. */
function nextFloorStep(observed: Observed, positions: Positions): Step | undefined {
  const { node, floor, floorRecord, peers } = observed;
  if (floorRecord === 'unreadable') return undefined;
  if (floorRecord === 'rewound') return { kind: 'wait', ...RECORDS_REWOUND };
  const newTerm = nextTermStep(observed, positions);
  if (newTerm) return newTerm;
  const holding = peers.filter((peer) => peer.report?.role === 'backup' && reportsHolding(peer, positions));
  const holders = [node, ...namesOf(holding)];
  const own = Math.max(...Object.values(positions).map(({ term }) => term));
  const raise = (nodes: string[]): Floor =>
    withSpareTerm(raiseFloor(floor, positions, nodes), own, { peers });
  const current = Object.entries(positions).every(([key, position]) =>
    samePosition(floor?.positions[key], position),
  );
  if (floor && current && !floor.salvage) {
    const raised = raise([...floor.holders, ...holders]);
    if (holders.some((holder) => !floor.holders.includes(holder))) {
      const why = `${raised.holders.join(', ')} hold the floor`;
      return { kind: 'write-floor', floor: raised, code: 'new-holder', why };
    }
    if (raised.term === floor.term && raised.spare?.join() === floor.spare?.join()) return undefined;
    const why = `term ${raised.term} is kept for ${raised.spare?.join(' or ') || 'the next backup'}`;
    return { kind: 'write-floor', floor: raised, code: 'spare-term', why };
  }
  if (
    holding.length === 0 &&
    !floor?.salvage &&
    followersOf(peers).some((peer) => reportsHolding(peer, floor?.positions ?? {}))
  ) {
    return { kind: 'wait', code: 'position-unconfirmed', why: 'no backup has confirmed the latest position' };
  }
  const why =
    holding.length > 0 ? `${holders.join(', ')} hold the latest position` : 'no backup could take over';
  return { kind: 'write-floor', floor: raise(holders), code: 'floor-behind', why };
}

export function nextMasterStep(observed: Observed): Step {
  const { databases, disk, peers } = observed;
  if (disk === 'full' && peers.some(({ report }) => report?.sync === 'in-sync' && !report.unfit)) {
    return { kind: 'resign', ...DISK_FULL };
  }
  const positions = Object.fromEntries(
    databases.flatMap(({ key, note }) => (note ? [[key, note.record.at]] : [])),
  );
  const position = nextFileStep(observed) ?? nextPositionStep(observed, positions);
  if (position) return position;

  if (databases.some(({ connectionCurrent }) => connectionCurrent === false)) {
    return {
      kind: 'write-connection',
      code: 'connection-changed',
      why: "the clients' Connection row was changed",
    };
  }
  const closed = (['local', 'clients'] as const).find((listener) =>
    databases.some(({ open }) => !open[listener]),
  );
  if (closed && !observed.shutOut)
    return { kind: 'listen', listener: closed, open: true, code: 'master', why: 'this is the master' };

  const steps = [nextPeerListenerStep(observed), nextFloorStep(observed, positions)].filter(
    (step) => step !== undefined,
  );
  return (
    steps.find(({ kind }) => kind !== 'wait') ?? steps[0] ?? { kind: 'rest', code: 'serving', why: 'serving' }
  );
}
