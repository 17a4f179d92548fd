import { type Cib, spellRole } from '../../../agents/lib/cib/cib';
import type { OperationSettings } from '../../../agents/lib/cib/decide/definitions';
import { MEMBER_ACTIONS } from '../../../agents/node/profiles';

export interface Operation {
  name: string;
  timeout: number;
  interval?: number;
  role?: 'Promoted' | 'Unpromoted';
  onFail?: string;
}

export const MEMBER_OPERATIONS: Operation[] = MEMBER_ACTIONS.filter(
  ({ name }) => name !== 'validate-all' && name !== 'meta-data',
);

/** Failures expire, so that a member whose start failed is tried again with no cleanup. */
export const PRIMITIVE_META = { 'failure-timeout': '120s' };

/** With the id that pcs would give it, and its role as `cib` spells it. */
export const spellOperation = (
  cib: Cib,
  owner: string,
  { name, timeout, interval = 0, role, onFail }: Operation,
): OperationSettings => ({
  id: `${owner}-${name}-interval-${interval}s`,
  name,
  interval: `${interval}s`,
  timeout: `${timeout}s`,
  role: role && spellRole(cib, role),
  onFail,
});
