import { samePosition } from '../../../../agents/lib/protocol/positions';
import { findMaster, type Member, type Observed } from '../../../../schemas/observed';
import { isRunning } from '../../../core/decide/members';
import type { Progress } from '../../../core/decide/progress';
import { positionsOf } from './copies';
import type { Consent } from './plan';

function hasMoved(chosen: Member, { positions }: Consent): boolean {
  const held = positionsOf(chosen);
  return Object.keys({ ...held, ...positions }).some((key) => !samePosition(held[key], positions[key]));
}

/** `before` is the cluster as it was when the consent was written. */
export function judgeSalvage(cluster: Observed, before: Observed, consent: Consent): Progress {
  const { node } = consent;
  const { floor, vip } = cluster;
  const master = findMaster(cluster);
  const chosen = cluster.members.find((member) => member.node === node);
  const failure = cluster.failures.find(
    (each) => each.node === node && !before.failures.some(({ key }) => key === each.key),
  );
  if (failure) return { kind: 'failed', why: `${failure.action} failed on ${node}: ${failure.reason}` };
  if (!chosen || !isRunning(chosen)) return { kind: 'failed', why: `${node} is no longer running` };
  if (master && master !== chosen) return { kind: 'failed', why: `${master.node} was promoted instead` };
  if (!cluster.quorum) return { kind: 'failed', why: 'quorum was lost' };

  if (master) {
    if (master.pending || master.report?.role !== 'master' || floor?.salvage)
      return { kind: 'waiting', why: `${node} is being promoted` };
    return vip && vip.node !== node
      ? { kind: 'waiting', why: `the VIP has not started on ${node}` }
      : { kind: 'done' };
  }
  if (chosen.pending || chosen.report?.role !== 'backup')
    return { kind: 'waiting', why: `${node} is being promoted` };
  if (floor?.salvage?.node !== node) return { kind: 'failed', why: 'someone else has changed the floor' };
  if (hasMoved(chosen, consent))
    return { kind: 'failed', why: `${node}'s copy is no longer the one that was shown` };
  const why = chosen.report.unfit ? `${node} has not seen the consent` : `Pacemaker has not promoted ${node}`;
  return { kind: 'waiting', why };
}
