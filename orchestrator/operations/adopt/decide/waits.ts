import { findMaster, type Member, type Observed } from '../../../../schemas/observed';
import {
  describeFailedAction,
  explainDown,
  findMember,
  isRunning,
  isVipElsewhere,
} from '../../../core/decide/members';
import { DONE, failed, type Progress, waiting } from '../../../core/decide/progress';

/** An entry of Pacemaker's history of the resource on one node. */
export interface PastOperation {
  node: string;
  provider: string | undefined;
  /** No two actions have the same. */
  key: string;
  recurring: boolean;
  pending: boolean;
}

/** Maintenance has taken hold once no action runs and the monitors are cancelled. */
export function judgeQuiet({ members }: Observed, history: PastOperation[]): Progress {
  const busy = members.find(
    ({ node, role }) =>
      role !== 'offline' &&
      history.some((it) => it.node === node && (it.pending || (it.recurring && role !== 'stopped'))),
  );
  return busy ? waiting(`Pacemaker is still at work on ${busy.node}`) : DONE;
}

/**
 * Maintenance may end once the new agent has probed every member, and has found the master as such.
 * `fresh` is the history since the refresh.
 */
export function judgeProbes(cluster: Observed, fresh: PastOperation[], master: string | undefined): Progress {
  const { members, failures } = cluster;
  const unknown = members.find(
    ({ node, role }) => role !== 'offline' && !fresh.some((it) => it.node === node && !it.pending),
  );
  if (unknown) return waiting(`${unknown.node} has not been probed`);
  const found = findMember(cluster, master);
  if (!found || found.role === 'offline') return DONE;
  if (found.role !== 'master') {
    const reason = failures.find(({ node }) => node === master)?.reason ?? `it is ${found.role}`;
    return failed(`the probe does not find the master on ${found.node}: ${reason}`);
  }
  return (found.score ?? 0) > 0 ? DONE : waiting(`${found.node} has no score`);
}

/** A first start on existing files needs an operator if a node is away, or if the copies cannot be ranked. */
function judgeElection({ members }: Observed, expected: Member[]): Progress {
  const reasons = expected.map(({ role, report }) => (role === 'backup' ? report?.unfit : undefined));
  const allSay = (code: string): boolean => reasons.every((reason) => reason?.code === code);
  const away = members.filter(({ role, standby }) => role === 'offline' || standby).map(({ node }) => node);
  if (away.length > 0 && allSay('awaiting-members'))
    return failed(`no member is promoted: they are waiting for ${away.join(', ')}`);
  return allSay('rival-copies')
    ? failed(`no member is promoted: ${reasons[0]?.why ?? ''}`)
    : waiting('there is no master');
}

const BY_OPERATOR = ['offline', 'standby', 'banned', 'disabled'];

/** Whether the operator keeps the member on `node` from running. */
export function isKeptDown(cluster: Observed, node: string): boolean {
  const member = findMember(cluster, node);
  return !member || (!isRunning(member) && BY_OPERATOR.includes(explainDown(cluster, member).code));
}

/** Done when there is a master with the VIP, and every member that may run is its backup. */
export function judgeOutcome(cluster: Observed): Progress {
  const { members, agent, failures } = cluster;
  const expected = members.filter(({ node }) => !isKeptDown(cluster, node));
  const [failure] = failures;
  if (failure) return failed(describeFailedAction(failure));
  if (expected.length === 0) return failed('no member may run');
  const master = findMaster(cluster);
  if (!master) return judgeElection(cluster, expected);
  const behind = expected.find(
    ({ role, sync, pending }) =>
      pending ?? (role !== 'master' && (role !== 'backup' || (agent === 'baton' && sync !== 'in-sync'))),
  );
  if (behind) return waiting(`${behind.node} is not in sync`);
  return isVipElsewhere(cluster, master.node) ? waiting(`the VIP is not on ${master.node}`) : DONE;
}
