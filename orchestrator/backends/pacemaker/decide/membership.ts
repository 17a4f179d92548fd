import { leadsTo, type MemberReport } from '../../../../schemas/member-report';
import { findMaster, type Member } from '../../../../schemas/observed';

/** The step is left out: a backup's report may trail by one monitor interval. */
function holdsSameTerm(backup: MemberReport, master: MemberReport): boolean {
  return Object.entries(master.databases).every(([key, { position, live }]) => {
    const own = backup.databases[key];
    return (
      position !== undefined &&
      own?.position?.history === position.history &&
      own.position.term === position.term &&
      own.position.tag === position.tag &&
      (own.live?.hash === live?.hash || backup.ahead === true)
    );
  });
}

function judgeSync({ node, report }: Member, members: Member[]): Member['sync'] {
  if (report?.role !== 'backup' || report.sync === undefined) return 'unknown';
  if (report.sync !== 'in-sync') return report.sync;
  const master = findMaster({ members });
  if (master?.report?.role !== 'master') return 'unknown';
  return leadsTo(members, node, master.node) && holdsSameTerm(report, master.report) ? 'in-sync' : 'syncing';
}

/** Adds what the reports say to Pacemaker's view, as far as they agree with it and with each other. */
export function applyReports(members: Member[]): Member[] {
  return members.map((member) => {
    if (member.role !== 'backup') return member;
    if (member.report?.role === 'active') return { ...member, role: 'active' };
    return { ...member, sync: member.pending ? 'unknown' : judgeSync(member, members) };
  });
}
