import { isSameInstallation, readInstallation } from '../../../../schemas/installation';
import type { MemberReport, Problem } from '../../../../schemas/member-report';
import type { Member, Observed } from '../../../../schemas/observed';
import type { Finding } from '../../../../schemas/status';
import { type Cause, isRunning } from '../../../core/decide/members';
import { findEntry } from '../../../core/update/decide/entries';
import { findUnfinished } from '../../../core/update/decide/record';
import { findMove, hashReported, isHeldBack } from '../../../core/update/decide/installed';

// What is installed, against what runs. These are notes but for the master's schemas, since an update by plain
// standby passes through each of them, and waits for a healthy status after every node.

const PROGRAMS = ['ovs', 'northd'] as const;
const OUTSIDE = 'a package was changed here outside baton update';
const UPDATE_ALL = 'baton update --run COMMAND';

const listReports = ({ members }: Observed): MemberReport[] => members.flatMap(({ report }) => report ?? []);

const hasOneSchemaSet = (cluster: Observed): boolean =>
  new Set(listReports(cluster).map((report) => hashReported(report, 'installed'))).size === 1;

/** Whether no update of Baton's has put there, or seen there, what the member has installed. */
function isChangedOutside({ update }: Observed, member: Member): boolean {
  // It is the others that have moved on.
  if (!member.report || isHeldBack(member)) return false;
  const { touched, before, after } = (update && findEntry(update.record, member.node)) ?? {};
  if (touched && (!after || update?.record.finished === undefined)) return false;
  const seen = after ?? before;
  return !seen || !isSameInstallation(seen, readInstallation(member.report, ''));
}

const blame = (cluster: Observed, member: Member, why: string): string =>
  isChangedOutside(cluster, member) ? `${OUTSIDE}: ${why}` : why;

/** An unfinished update has a finding of its own, with the way on. */
export function mendSchemas(cluster: Observed, why: string): Omit<Cause, 'code'> {
  if (findUnfinished(cluster)) return { why, mend: null };
  return hasOneSchemaSet(cluster)
    ? { why, mend: 'baton schema upgrade' }
    : { why: `${why}. Bring every node to one release`, mend: UPDATE_ALL };
}

export const explainSkew = (cluster: Observed, master: Member, { code, why }: Problem): Cause => ({
  code,
  ...mendSchemas(cluster, blame(cluster, master, why)),
});

function explainPending(cluster: Observed, member: Member): Cause {
  const code = 'schema-pending';
  const why = "it runs the master's schemas, not its installed ones";
  if (findUnfinished(cluster) && !isChangedOutside(cluster, member))
    return { code, why: `${why}, as is normal in mid-update`, mend: null };
  const risk = member.report?.schemaMove === 'convert' ? ', and would convert the databases if promoted' : '';
  return { code, ...mendSchemas(cluster, blame(cluster, member, why + risk)) };
}

function findMemberNotes(cluster: Observed, member: Member): Finding[] {
  const { node, role, report } = member;
  if (!report || !isRunning(member)) return [];
  const notes = role === 'backup' && findMove(member) ? [explainPending(cluster, member)] : [];
  const stale = PROGRAMS.flatMap((part) => {
    const [running, installed] = [report.running[part], report.installed[part]];
    return running && installed && running !== installed
      ? `${part} ${running}, with ${installed} installed`
      : [];
  });
  const isReplaced = Object.values(member.raft?.servers ?? {}).some(({ outdated }) => outdated);
  if (stale.length > 0 || isReplaced) {
    const why = `it runs ${stale.join(', and ') || 'an ovsdb-server that has been replaced since'}`;
    notes.push(
      findUnfinished(cluster)
        ? { code: 'restart-pending', why: blame(cluster, member, why), mend: null }
        : { code: 'restart-pending', why: `${OUTSIDE}: ${why}`, mend: 'baton restart' },
    );
  }
  return notes.map(({ code, why, mend }) => ({ code, node, why, mend }));
}

/** A backup runs no northd, so only the other members show that it has a new one. */
function findMixedPrograms(cluster: Observed): Finding[] {
  if (findUnfinished(cluster) || !hasOneSchemaSet(cluster)) return [];
  const differences = PROGRAMS.flatMap((part) => {
    const having = cluster.members.filter((member) => isRunning(member) && member.report?.installed[part]);
    const versions = having.map(({ report }) => report?.installed[part] ?? '');
    if (new Set(versions).size < 2) return [];
    return `${part} is ${having.map(({ node }, index) => `${versions[index] ?? ''} on ${node}`).join(', ')}`;
  });
  if (differences.length === 0) return [];
  const why = `packages were changed outside baton update, or it was given up: ${differences.join('; ')}`;
  return [{ code: 'mixed-releases', node: null, why, mend: UPDATE_ALL }];
}

export const findPackageNotes = (cluster: Observed): Finding[] => [
  ...cluster.members.flatMap((member) => findMemberNotes(cluster, member)),
  ...findMixedPrograms(cluster),
];
