import type { Claim, ClaimState } from '../../../schemas/claims';
import { findMaster, type Member, type OwnConstraint } from '../../../schemas/observed';
import { admits, hasExpired, rankClaims, weighClaims } from './claim-rank';
import type { Reason } from './step';
import {
  type Board,
  chooseSuccessor,
  explainBlocked,
  explainNotReady,
  findFailedPromote,
  sumPlacements,
  wouldConvert,
} from './successor';

// No score moves a healthy master, so constraints stand only while a move is needed. A move is a preference
// for its target: if the target dies or turns unfit it means nothing, and no one has to remove it in time.

/** A claim whose hand-overs keep failing, or being undone, must not pause the clients for ever. */
export const MOST_TRIES = 3;
/** A master that stayed this long gives its claim all its tries back. */
export const LASTING_MILLISECONDS = 5 * 60_000;
/** From this score on, stickiness or a location may outweigh the preference, and the master must be pushed too. */
export const ANCHOR_SCORE = 10_000;

export interface Verdict extends Reason {
  claim: Claim;
  state: ClaimState;
}

export interface Ruling {
  /** Best first; the first is the winner, unless it has expired. */
  verdicts: Verdict[];
  /** The member that the master is to move to. */
  target?: string;
  /** What the record should hold. */
  claims: Claim[];
  /** Of the hand-over's constraints, those to delete and those to create. */
  remove: OwnConstraint[];
  add: Pick<OwnConstraint, 'kind' | 'node'>[];
}

/** The master, once its own report says so too. */
export function findSettledMaster(board: Pick<Board, 'members'>): Member | undefined {
  const master = findMaster(board);
  return master?.report?.role === 'master' && !master.pending ? master : undefined;
}

/** Whether a wait may end by itself, as it does in the course of any hand-over. */
export const mayPass = ({ code }: Reason): boolean => ['no-master', 'not-in-sync', 'unfit'].includes(code);

interface Situation {
  board: Board;
  master?: Member;
  /** The target of a hand-over that is under way and may go on. */
  underWay?: Member;
}

const isInForce = ({ expires = 0 }: OwnConstraint, now: number): boolean => expires > now;

function findPendingTarget(board: Board): Member | undefined {
  const aim = board.constraints.find((each) => each.kind === 'hand-over-to' && isInForce(each, board.now));
  return board.members.find((member) => member.node === aim?.node && !explainBlocked(board, member));
}

/** Why `claim` cannot have the master on `member`. */
function findObjection(
  { board, master, underWay }: Situation,
  claim: Claim,
  member: Member,
): Reason | undefined {
  if (member === master || member === underWay) return undefined;
  if ((claim.tries ?? 0) >= MOST_TRIES)
    return { code: 'abandoned', why: `${MOST_TRIES} hand-overs for it failed or were undone` };
  if (!master) return explainBlocked(board, member) ?? { code: 'no-master', why: 'no master is serving yet' };
  const mayConvert = claim.convert ?? (claim.kind === 'update' || claim.kind === 'restore');
  const converts = { code: 'would-convert', why: `promoting ${member.node} would convert the schemas` };
  return explainNotReady(board, member) ?? (wouldConvert(member) && !mayConvert ? converts : undefined);
}

/** Each claim in turn narrows the choice, unless that would leave no one. */
function findTarget(situation: Situation, claims: Claim[]): Member | undefined {
  const { board, master, underWay } = situation;
  let pool: Member[] | undefined;
  for (const claim of claims) {
    // The claim that first rules out the master answers for the move; later ones only help to choose.
    const moved: boolean = pool !== undefined && !pool.some((member) => member === master);
    const asked: Member[] = (pool ?? board.members).filter(({ node }) => admits(claim, node));
    const moves = !moved && !asked.some((member) => member === master);
    const left = moves ? asked.filter((member) => !findObjection(situation, claim, member)) : asked;
    if (left.length > 0) pool = left;
  }
  if (!pool) return undefined;
  if (master && pool.includes(master)) {
    // Until the scores have caught up, only the constraints keep the role from going straight back.
    const rivalled = board.members.some(
      (each) => each !== master && (each.score ?? 0) >= (master.score ?? 0),
    );
    return master === underWay && rivalled ? master : undefined;
  }
  return underWay && pool.includes(underWay) ? underWay : chooseSuccessor(pool);
}

function judge(situation: Situation, claim: Claim, target: Member | undefined, overruled?: string): Verdict {
  const { board, master } = situation;
  const verdict = (state: ClaimState, why: string, code: string = state): Verdict => ({
    claim,
    state,
    code,
    why,
  });
  const followed = target && admits(claim, target.node);
  if (master && master !== target && admits(claim, master.node) && (!target || followed))
    return verdict('satisfied', `the master is on ${master.node}`);
  if (overruled !== undefined) return verdict('overruled', overruled);
  if (followed) return verdict('moving', `the master is moving to ${target.node}`);

  const asked = board.members.filter(({ node }) => admits(claim, node));
  const objections = asked.flatMap((member) => findObjection(situation, claim, member) ?? []);
  const first = objections.find(mayPass) ?? objections[0];
  if (first?.code === 'abandoned') return verdict('abandoned', first.why);
  if (first) return verdict('waiting', [...new Set(objections.map(({ why }) => why))].join('; '), first.code);
  return asked.length > 0
    ? verdict('waiting', 'the members that it asks for do not suit a better claim', 'outranked')
    : verdict('waiting', 'it asks for no member of the resource', 'no-member');
}

/** Once the master has left, its tries are forgiven if it had stayed. */
function noteDeparture({ board, master }: Situation, claim: Claim): Claim {
  if (claim.arrived === undefined || !master || admits(claim, master.node)) return claim;
  const lasted = board.now - claim.arrived >= LASTING_MILLISECONDS;
  return { ...claim, arrived: undefined, tries: lasted ? undefined : claim.tries };
}

/** A plain switchover ends with its move. */
function noteProgress(
  { board, master, underWay }: Situation,
  { claim, state }: Verdict,
  target?: Member,
): Claim[] {
  if (state === 'satisfied' && claim.tries && claim.arrived === undefined)
    return claim.kind === 'switchover' ? [] : [{ ...claim, arrived: board.now, convert: undefined }];
  const begins = state === 'moving' && target !== underWay && master && !admits(claim, master.node);
  return [begins ? { ...claim, tries: (claim.tries ?? 0) + 1 } : claim];
}

function planConstraints(
  { board, master, underWay }: Situation,
  target?: Member,
): Pick<Ruling, 'add' | 'remove'> {
  const present = board.constraints.filter(({ kind }) => kind !== 'keep-out');
  if (!target) return { add: [], remove: present };
  const kept = present.filter(
    (each) =>
      target === underWay &&
      isInForce(each, board.now) &&
      (each.kind === 'hand-over-to') === (each.node === target.node),
  );
  const wanted: Ruling['add'] = [{ kind: 'hand-over-to', node: target.node }];
  if (master && master !== target && (board.sticky || sumPlacements(board, master.node) >= ANCHOR_SCORE))
    wanted.push({ kind: 'hand-over-from', node: master.node });
  return {
    add: wanted.filter(({ kind, node }) => !kept.some((each) => each.kind === kind && each.node === node)),
    remove: present.filter((each) => !kept.includes(each)),
  };
}

/** Judges every claim, and says what the CIB should hold. A claim that needs no change is given back as it is. */
export function arbitrate(board: Board): Ruling {
  const situation: Situation = {
    board,
    master: findSettledMaster(board),
    underWay: findPendingTarget(board),
  };
  const weighed = weighClaims({
    ...board,
    claims: board.claims.map((claim) => noteDeparture(situation, claim)),
  });
  const target = findTarget(
    situation,
    weighed.flatMap(({ claim, overruled }) => (overruled === undefined ? claim : [])),
  );
  const verdicts = weighed.map(({ claim, overruled }) => judge(situation, claim, target, overruled));
  const expired = rankClaims(board.claims)
    .filter((claim) => hasExpired(claim, board.now))
    .map((claim): Verdict => ({ claim, state: 'expired', code: 'expired', why: 'it has expired' }));
  return {
    verdicts: [...verdicts, ...expired],
    target: target?.node,
    claims: verdicts.flatMap((verdict) => noteProgress(situation, verdict, target)),
    ...planConstraints(situation, target),
  };
}

/** Whether `ruling` asks for other claims than are stored. */
export function changesRecord(stored: Claim[], { claims }: Ruling): boolean {
  return claims.length !== stored.length || claims.some((claim) => !stored.includes(claim));
}

/** What the agent on `node` should write, if anything. The master does so, and the others only while there is none. */
export function findClaimWork(board: Board, node: string): Ruling | undefined {
  const master = findMaster(board);
  if (master && master.node !== node) return undefined;
  const ruling = arbitrate(board);
  return changesRecord(board.claims, ruling) || ruling.add.length + ruling.remove.length > 0
    ? ruling
    : undefined;
}

/**
 * The constraints that must go before `node` is promoted. A hand-over that has come back to the master which it
 * pushed off has failed, and its ban would have that master demoted again at once. So has one whose target's promote failed.
 */
export function findFailedHandOver(board: Board, node: string): string[] {
  const handOver = board.constraints.filter(({ kind }) => kind !== 'keep-out');
  const hasFailed = findFailedPromote(board, node) !== undefined;
  const isOver = handOver.some((each) => each.node === node && (each.kind === 'hand-over-from' || hasFailed));
  return isOver ? handOver.map(({ id }) => id) : [];
}
