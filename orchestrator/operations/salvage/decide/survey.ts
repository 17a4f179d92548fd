import type { Observed } from '../../../../schemas/observed';
import type { SalvageReport } from '../../../../schemas/salvage';
import type { Refused } from '../../../core/decide/progress';
import { listAwaited } from '../../../core/decide/wait';
import { describeCopy, findBest } from './copies';
import { findNeedless, type Plan } from './plan';

export type Survey = Omit<SalvageReport, 'outcome' | 'code' | 'why'>;

/** All that an operator needs in order to choose. */
export function survey(cluster: Observed, plan: Plan | Refused): Survey {
  const { resource, floor, members } = cluster;
  const stuck = !findNeedless(cluster);
  return {
    resource,
    floor:
      floor && Object.keys(floor.positions).length > 0
        ? { positions: floor.positions, holders: floor.holders }
        : null,
    copies: members.map(describeCopy),
    awaited: stuck ? listAwaited(cluster) : [],
    best: (stuck ? findBest(members)?.node : undefined) ?? null,
    chosen: plan.kind === 'salvage' ? plan.node : null,
    losses: plan.kind === 'salvage' ? plan.losses : [],
  };
}
