import { toDeleteRecord } from '../../../../agents/lib/cib/decide/mends';
import { arbitrate } from '../../../../agents/lib/protocol/arbiter';
import { claimsKey } from '../../../../schemas/claims';
import type { Observed } from '../../../../schemas/observed';
import type { ClaimStatus, Finding } from '../../../../schemas/status';
import { refuseUnreadableClaims } from '../../../core/decide/claims';
import { deleteConstraints } from '../../../core/decide/mends';
import { joinWords } from '../../../core/decide/shell-words';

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
    const mend = joinWords(toDeleteRecord(claimsKey(cluster.resource)));
    return [{ code: 'claims-unreadable', node: null, why, mend }];
  }
  const { verdicts, target, remove } = arbitrate(cluster);
  const unmet = verdicts
    .filter(({ state }) => state === 'waiting' || state === 'abandoned')
    .map(({ claim, why }) => ({
      code: 'claim-unmet',
      node: claim.to ?? null,
      why: `claim ${claim.name} is not satisfied: ${why}`,
      mend: claim.kind === 'hold' ? `baton switchover --release ${claim.name}` : null,
    }));
  if (target !== undefined)
    return [
      { code: 'hand-over', node: target, why: 'a claim is moving the master here', mend: null },
      ...unmet,
    ];
  const leftovers = remove.map(({ id, node }) => ({
    code: 'hand-over',
    node,
    why: `${id} is left from a hand-over; the next monitor removes it`,
    mend: deleteConstraints(id),
  }));
  return [...leftovers, ...unmet];
}
