import type { Ahead } from '../../../../schemas/ahead';
import { findMaster, type Member, type Observed } from '../../../../schemas/observed';
import type { UpdateRecord } from '../../../../schemas/update-record';
import { wait } from '../../../core/decide/progress';
import { findMove, hashReported } from '../../../core/update/decide/installed';
import { wouldConvert } from './schema-gate';
import type { Step } from './step';

// Rule 10: the successor moves to the new schemas while the old master still serves. It is tried once for each
// hand-over. Where it cannot be done, promote converts.

/** Its agent would ignore the request. */
const FIRST_RELEASE = '0.1.0';

const listBackups = ({ members }: Observed): Member[] => members.filter(({ sync }) => sync === 'in-sync');

const liveSetOf = (member: Member | undefined): string | undefined =>
  member?.report && hashReported(member.report, 'live');

const findRequest = (cluster: Observed, { ahead }: UpdateRecord): Ahead | undefined =>
  ahead && ahead.until > cluster.now && ahead.from === liveSetOf(findMaster(cluster)) ? ahead : undefined;

/** Another backup must stay in sync while this one takes its copy. */
function canGoAhead(cluster: Observed, record: UpdateRecord, member: Member): boolean {
  const backups = listBackups(cluster);
  return (
    !record.ahead &&
    wouldConvert(record, member) &&
    backups.length > 1 &&
    backups.every(
      ({ report }) =>
        report?.source !== member.node && (report?.running.baton ?? FIRST_RELEASE) !== FIRST_RELEASE,
    )
  );
}

/** Of the members that could take over, best first, the one to hand over to. */
export function chooseSuccessor(
  cluster: Observed,
  record: UpdateRecord,
  ready: Member[],
): Member | undefined {
  const [first] = ready;
  const asked = ready.find(({ node }) => node === findRequest(cluster, record)?.node);
  if (asked ?? (!first || !wouldConvert(record, first))) return asked ?? first;
  return ready.find((member) => canGoAhead(cluster, record, member)) ?? first;
}

/** What is left to do before the master is handed to `successor`, whose conversion has been rehearsed. */
export function nextAheadStep(cluster: Observed, record: UpdateRecord, successor: Member): Step | undefined {
  const master = findMaster(cluster);
  const backups = listBackups(cluster);
  const request = findRequest(cluster, record);
  if (!request) {
    const left = backups.find((member) => liveSetOf(member) !== liveSetOf(master));
    if (left) return wait('going-back', `${left.node} is going back to the master's schemas`);
    const move = canGoAhead(cluster, record, successor) ? findMove(successor) : undefined;
    return move && { kind: 'convert-ahead', node: successor.node, move };
  }

  const refusalOf = ({ report }: Member): string | undefined =>
    report?.notAhead?.until === request.until ? report.notAhead.why : undefined;
  const why = successor.node === request.node ? refusalOf(successor) : 'it may no longer take over';
  if (why !== undefined) return { kind: 'withdraw-ahead', node: request.node, why };
  // A backup that is left behind would copy from the new master, which a large one takes seconds over.
  const followers = master?.report?.large ? backups.filter((member) => refusalOf(member) === undefined) : [];
  const awaited = [successor, ...followers].find((member) => liveSetOf(member) !== request.to);
  if (!awaited) return undefined;
  if (backups.length === 1)
    return { kind: 'withdraw-ahead', node: request.node, why: 'no other backup is in sync' };
  return wait('converting-ahead', `${awaited.node} is not on the new schemas yet`);
}
