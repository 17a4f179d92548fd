import { arbitrate } from '../../../../agents/lib/protocol/arbiter';
import { claimsKey } from '../../../../schemas/claims';
import type { Observed } from '../../../../schemas/observed';
import type { ClaimStatus, Finding } from '../../../../schemas/status';
import { refuseUnreadableClaims } from '../../../core/decide/claims';
import { deleteConstraints } from '../../../core/decide/mends';
import { deleteRecord, finding } from './finding';

export function describeClaims(cluster: Observed): ClaimStatus[] {
  return arbitrate(cluster).verdicts.map(
    ({ claim: { name, kind, to, from, by, since, expires }, state, code, why }) => ({
      name,
      kind,
      to: to ?? null,
      from: from ?? null,
      by,
      since,
      expires: expires ?? null,
      satisfied: state === 'satisfied',
      state,
      code,
      why,
    }),
  );
}

/** A claim that is overruled is no problem: the master is where the better one wants it. */
export function findClaimProblems(cluster: Observed): Finding[] {
  const unreadable = refuseUnreadableClaims(cluster);
  if (unreadable) {
    const why = `${unreadable.why}, so no claim is in force. If no later Baton wrote it, delete it`;
    return [finding('claims-unreadable', why, deleteRecord(claimsKey(cluster.resource)))];
  }
  const { verdicts, target, remove } = arbitrate(cluster);
  const unmet = verdicts
    .filter(({ state }) => state === 'waiting' || state === 'abandoned')
    .map(({ claim: { name, kind, to }, why }) => {
      const mend = kind === 'hold' ? `baton switchover --release ${name}` : null;
      return finding('claim-unmet', `claim ${name} is not satisfied: ${why}`, mend, to);
    });
  if (target !== undefined)
    return [finding('hand-over', 'a claim is moving the master here', null, target), ...unmet];
  const leftovers = remove.map(({ id, node }) => {
    const why = `${id} is left from a hand-over; the next monitor removes it`;
    return finding('hand-over', why, deleteConstraints(id), node);
  });
  return [...leftovers, ...unmet];
}
