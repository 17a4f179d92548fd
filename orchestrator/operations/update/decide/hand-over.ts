import { findSettledMaster } from '../../../../agents/lib/protocol/arbiter';
import { hasExpired } from '../../../../agents/lib/protocol/claim-rank';
import { findObstacles } from '../../../../agents/lib/protocol/successor';
import { findMaster, type Observed } from '../../../../schemas/observed';
import type { UpdateRecord } from '../../../../schemas/update-record';
import { findOverruling, findUpdateClaim, findVerdict, UPDATE_CLAIM } from '../../../core/decide/claims';
import { describeFailedAction, findMember } from '../../../core/decide/members';
import { type Halt, halt, wait } from '../../../core/decide/progress';
import { listDone } from '../../../core/update/decide/entries';
import { chooseSuccessor, nextAheadStep } from './ahead';
import { checkBeforeHandOver } from './schema-gate';
import type { Step } from './step';

/** One hand-over, and one more should a failover undo it. A third would be a fight with something unseen. */
const MOST_HAND_OVERS = 2;

/**
 * Who may take the master from `from`, best first. An updated member spares a later hand-over; failing
 * that, the one whose turn comes last.
 */
export function listSuccessors(cluster: Observed, record: UpdateRecord, from: string): string[] | Halt {
  const done = listDone(record);
  const { order = [] } = record.settings;
  const turnOf = (node: string): number => (order.includes(node) ? order.indexOf(node) : order.length);
  const others = record.nodes
    .filter(({ state, deferred }) => state !== 'done' && !deferred)
    .map(({ node }) => node)
    .sort((a, b) => turnOf(a) - turnOf(b))
    .reverse();
  const candidates = [...done, ...(done.includes(from) ? [] : others)].filter((node) => node !== from);
  if (candidates.length === 0) return halt('no-backup', 'there is no backup to hand the master over to');

  const free = candidates.filter((to) => findObstacles(cluster, to).length === 0);
  if (free.length === 0) {
    const ids = new Set(candidates.flatMap((to) => findObstacles(cluster, to)).map(({ id }) => id));
    const why = `the master must leave ${from}, and is held there by ${[...ids].join(', ')}`;
    return halt('master-pinned', why);
  }
  const overruled = free.map((to) => findOverruling(cluster, { ...UPDATE_CLAIM, from, to }));
  const allowed = free.filter((_, index) => overruled[index] === undefined);
  if (allowed.length === 0) return halt('master-claimed', overruled[0] ?? '');
  const updated = allowed.filter((node) => done.includes(node));
  return updated.length > 0 ? updated : allowed;
}

export function beginHandOver(cluster: Observed, record: UpdateRecord, from: string): Step {
  if (record.handOvers >= MOST_HAND_OVERS) {
    return halt('master-returns', `${record.handOvers} hand-overs in a row have left the master on ${from}`);
  }
  const allowed = listSuccessors(cluster, record, from);
  if (!Array.isArray(allowed)) return allowed;
  const ready = allowed
    .flatMap((node) => findMember(cluster, node) ?? [])
    .filter(({ sync, report }) => sync === 'in-sync' && !report?.unfit);
  const successor = chooseSuccessor(cluster, record, ready);
  if (!successor) return wait('no-fit-successor', `${allowed.join(' and ')} may not be promoted yet`);
  if (record.settings.pauseBeforeMaster)
    return halt('paused', `the next step hands the master over from ${from} to ${successor.node}`);
  return (
    checkBeforeHandOver(record, successor) ??
    nextAheadStep(cluster, record, successor) ?? { kind: 'hand-over', from, to: successor.node }
  );
}

/** Undefined if no hand-over is under way. */
export function continueHandOver(cluster: Observed, record: UpdateRecord): Step | undefined {
  const claim = findUpdateClaim(cluster);
  if (!claim) return undefined;
  const [old, target] = [claim.from, claim.to].map((node) => findMember(cluster, node));
  const master = findSettledMaster(cluster);
  // Until the scores have caught up, only the claim keeps the role from going straight back.
  const moved = master && master !== old && (master.score ?? 0) > (old?.score ?? -1);
  const lapsed = hasExpired(claim, cluster.now);
  // Whoever is the master after a successor is lost, the next step is planned from there.
  const lost = target?.role !== 'backup' && target?.role !== 'master';
  const failure = cluster.failures.find(
    ({ node, key, action }) => node === claim.to && action === 'promote' && !record.oldFailures.includes(key),
  );
  if (failure) return halt('hand-over-failed', describeFailedAction(failure));
  if (moved || lapsed || lost || findOverruling(cluster, claim) !== undefined)
    return { kind: 'end-hand-over' };

  const verdict = findVerdict(cluster, claim.name);
  if (verdict?.state === 'abandoned') return halt('hand-over-failed', verdict.why);
  if (!findMaster(cluster) && !cluster.members.some(({ pending }) => pending)) {
    const unfit = target.report?.unfit;
    return wait('no-promotion', `${target.node} is not being promoted${unfit ? `: ${unfit.why}` : ''}`);
  }
  const cause = verdict?.state === 'waiting' ? `: ${verdict.why}` : '';
  return wait('handing-over', `${target.node} has not taken over yet${cause}`);
}
