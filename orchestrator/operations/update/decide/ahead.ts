import { type Ahead, converts } from '../../../../schemas/ahead';
import { findMaster, type Member, type Observed } from '../../../../schemas/observed';
import type { UpdateRecord } from '../../../../schemas/update-record';
import { findMember } from '../../../core/decide/members';
import { wait } from '../../../core/decide/progress';
import { findMove, hashReported } from '../../../core/update/decide/installed';
import { wouldConvert } from './schema-gate';
import type { Step } from './step';

// Rule 10: what the backups can do ahead, so that the master need not stall or convert. Each is tried once. Where it
// cannot be done, the update goes on without it.

/** Its agent would ignore the request. */
const FIRST_RELEASE = '0.1.0';

const listBackups = ({ members }: Observed): Member[] => members.filter(({ sync }) => sync === 'in-sync');

const liveSetOf = (member: Member | undefined): string | undefined =>
  member?.report && hashReported(member.report, 'live');

const isFollowed = (cluster: Observed, node: string): boolean =>
  listBackups(cluster).some(({ report }) => report?.source === node);

const isInForce = (cluster: Observed, { from, until }: Ahead): boolean =>
  until > cluster.now && from === liveSetOf(findMaster(cluster));

const findRequest = (cluster: Observed, { ahead }: UpdateRecord): Ahead | undefined =>
  ahead && converts(ahead) && isInForce(cluster, ahead) ? ahead : undefined;

const findRefusal = ({ report }: Member, { until }: Ahead): string | undefined =>
  report?.notAhead?.until === until ? report.notAhead.why : undefined;

/** One backup must stay in sync while another takes its copy. */
function mayGoAhead(cluster: Observed): boolean {
  const builds = listBackups(cluster).map(({ report }) => report?.running.baton ?? FIRST_RELEASE);
  return builds.length > 1 && !builds.includes(FIRST_RELEASE);
}

const mayBeAsked = (cluster: Observed, { node }: Member): boolean =>
  mayGoAhead(cluster) && !isFollowed(cluster, node);

/** Whether the next conversion is expected to be done ahead. */
export function expectsAhead(cluster: Observed): boolean {
  const { ahead } = cluster.update?.record ?? {};
  return mayGoAhead(cluster) && !(ahead?.until === 0 && converts(ahead));
}

/**
 * Before the head of a chain is taken out, the end of it becomes another head. Otherwise the master would stall to
 * give a copy, with no backup in sync meanwhile.
 */
export function nextBypassStep(cluster: Observed, record: UpdateRecord, node: string): Step | undefined {
  const { ahead } = record;
  const master = findMaster(cluster);
  const heads = listBackups(cluster).filter(({ report }) => report?.source === master?.node);
  const live = liveSetOf(master);
  if (!master?.report?.large || live === undefined || heads.length !== 1 || heads[0]?.node !== node)
    return undefined;
  if (!ahead || converts(ahead)) {
    const last = listBackups(cluster).find((member) => mayBeAsked(cluster, member));
    return last && { kind: 'bypass', node: last.node, move: { from: live, to: live } };
  }
  const asked = findMember(cluster, ahead.node);
  const isComing = asked?.sync === 'in-sync' && isInForce(cluster, ahead) && !findRefusal(asked, ahead);
  if (!isComing) return undefined;
  return (
    withdrawOverdue(cluster, record) ?? wait('bypassing', `${ahead.node} does not follow the master yet`)
  );
}

/** A copy that never arrives leaves the update half of its patience to go on without it. */
export function withdrawOverdue(cluster: Observed, { ahead, settings }: UpdateRecord): Step | undefined {
  if (!ahead || !isInForce(cluster, ahead) || ahead.until - cluster.now > settings.syncTimeout / 2)
    return undefined;
  return {
    kind: 'withdraw-ahead',
    node: ahead.node,
    why: 'the copy has not arrived in half of --sync-timeout',
  };
}

const canConvertAhead = (cluster: Observed, record: UpdateRecord, member: Member): boolean =>
  !(record.ahead && converts(record.ahead)) && wouldConvert(record, member) && mayBeAsked(cluster, member);

/** Of the members that could take over, best first, the one whose promotion costs the clients least. */
export function chooseSuccessor(
  cluster: Observed,
  record: UpdateRecord,
  ready: Member[],
): Member | undefined {
  const [first] = ready;
  const asked = ready.find(({ node }) => node === findRequest(cluster, record)?.node);
  if (asked ?? !first) return asked;
  if (wouldConvert(record, first))
    return ready.find((each) => canConvertAhead(cluster, record, each)) ?? first;
  // An upstream keeps its follower through its promotion, and so gives no copy.
  const isUpstream = (each: Member): boolean => isFollowed(cluster, each.node) && !wouldConvert(record, each);
  return ready.find(isUpstream) ?? first;
}

/** What is left to do before the master is handed to `successor`, whose conversion has been rehearsed. */
export function nextAheadStep(cluster: Observed, record: UpdateRecord, successor: Member): Step | undefined {
  const master = findMaster(cluster);
  const backups = listBackups(cluster);
  const request = findRequest(cluster, record);
  if (!request) {
    const left = backups.find((member) => liveSetOf(member) !== liveSetOf(master));
    if (left) return wait('going-back', `${left.node} is going back to the master's schemas`);
    const move = canConvertAhead(cluster, record, successor) ? findMove(successor) : undefined;
    return move && { kind: 'convert-ahead', node: successor.node, move };
  }

  const withdraw = (why: string): Step => ({ kind: 'withdraw-ahead', node: request.node, why });
  const why =
    successor.node === request.node ? findRefusal(successor, request) : 'it may no longer take over';
  if (why !== undefined) return withdraw(why);
  // A backup that is left behind would copy from the new master, which a large one takes seconds over.
  const followers = master?.report?.large ? backups.filter((each) => !findRefusal(each, request)) : [];
  const awaited = [successor, ...followers].find((member) => liveSetOf(member) !== request.to);
  if (!awaited) return undefined;
  if (backups.length === 1) return withdraw('no other backup is in sync');
  return (
    withdrawOverdue(cluster, record) ??
    wait('converting-ahead', `${awaited.node} is not on the new schemas yet`)
  );
}
