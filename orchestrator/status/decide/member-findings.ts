import { findMaster, type Member, type Observed } from '../../../schemas/observed';
import type { Finding } from '../../../schemas/status';
import { type Cause, checkDisk, explainDown, isRunning, readLog } from '../../decide/members';
import { hashReported } from '../../update/decide/schema-gate';

function explainRunning(cluster: Observed, { node, role, sync, report, pending }: Member): Cause | undefined {
  if (pending) return { code: 'in-transition', why: `Pacemaker is running ${pending}`, mend: null };
  if (cluster.agent === 'stock') return undefined;
  if (report?.role !== role) {
    const why = report
      ? `its report still says ${report.role}`
      : 'it has published no report that can be read';
    return { code: 'no-report', why, mend: readLog(cluster, node) };
  }
  if (role === 'master' || sync === 'in-sync' || !findMaster(cluster)) return undefined;
  if (sync === 'detached') {
    return { code: 'detached', why: 'it cannot follow the master', mend: readLog(cluster, node) };
  }
  return { code: 'syncing', why: 'it has not caught up with the master yet', mend: null };
}

function explainRole(cluster: Observed, member: Member): Cause | undefined {
  switch (member.role) {
    case 'active':
      return {
        code: 'active',
        why: 'it is writable but not the master; its next monitor mends that',
        mend: null,
      };
    case 'master':
    case 'backup':
      return explainRunning(cluster, member);
    default: {
      const cause = explainDown(cluster, member);
      // A finding about the whole cluster, or about a constraint of Baton's, says these.
      return cause.code === 'disabled' || cause.code === 'kept-out' ? undefined : cause;
    }
  }
}

const isUniform = ({ members }: Observed): boolean =>
  new Set(members.map(({ report }) => report && hashReported(report, 'installed'))).size === 1;

function mendReported(cluster: Observed, node: string, code: string): string {
  if (code === 'schema-skew' && !cluster.update?.record.halted && isUniform(cluster))
    return 'baton schema upgrade';
  if (code === 'schema-skew' || code === 'no-installed-schema') return `ssh ${node} baton schema diff`;
  if (code === 'disk-full' || code === 'disk-tight') return checkDisk(cluster, node);
  if (code === 'no-northd')
    return `crm_resource --resource ${cluster.resource} --set-parameter manage_northd --parameter-value yes`;
  return code === 'conversion-failed' ? `ssh ${node} baton schema rehearse` : readLog(cluster, node);
}

/** With a master, these end once the member has copied from it. */
function mendUnfit(cluster: Observed, node: string, code: string): string | null {
  if (code === 'disk-full') return checkDisk(cluster, node);
  if (findMaster(cluster)) return null;
  return code === 'salvage-elsewhere' || code === 'rival-copies' ? 'baton salvage' : null;
}

export function findMemberProblems(cluster: Observed, member: Member): Finding[] {
  const { node, report } = member;
  const causes = [explainRole(cluster, member) ?? []].flat();
  if (member.maintenance) {
    causes.push({
      code: 'maintenance',
      why: 'the node is in maintenance',
      mend: `pcs node unmaintenance ${node}`,
    });
  }
  if (report && isRunning(member)) {
    const { problems, unfit } = report;
    const others = problems.filter(({ code }) => code !== unfit?.code);
    causes.push(...others.map((each) => ({ ...each, mend: mendReported(cluster, node, each.code) })));
    if (unfit) {
      const { code, why } = unfit;
      causes.push({ code, why: `it may not be promoted: ${why}`, mend: mendUnfit(cluster, node, code) });
    }
  }
  return causes.map(({ code, why, mend }) => ({ code, node, why, mend }));
}

export function findMemberNotes({ node, role, report }: Member): Finding[] {
  if (!report || (role !== 'backup' && role !== 'master')) return [];
  const notes: Finding[] = [];
  const skewed = Object.values(report.databases).some(
    ({ live, installed }) => live && installed && live.hash !== installed.hash,
  );
  if (skewed && role === 'backup') {
    const why = "it runs the master's schemas, not its installed ones, as is normal in mid-update";
    notes.push({ code: 'schema-pending', node, why, mend: null });
  }
  const stale = (['ovs', 'northd'] as const).filter(
    (part) =>
      report.running[part] && report.installed[part] && report.running[part] !== report.installed[part],
  );
  if (stale.length > 0) {
    const why = `it runs another ${stale.join(' and ')} than is installed`;
    notes.push({ code: 'restart-pending', node, why, mend: 'baton restart' });
  }
  return notes;
}
