import { findMaster, INFINITY, isKeptOut, type Member, type Observed } from '../../../schemas/observed';
import type { Finding } from '../../../schemas/status';

type Cause = Omit<Finding, 'node'>;

export const UPDATE = 'baton update --run COMMAND';

const readLog = (cluster: Observed, node: string): string =>
  `ssh ${node} grep -F ${cluster.resource} /var/log/pacemaker/pacemaker.log`;

export const cleanUp = (cluster: Observed, node: string): string =>
  `pcs resource cleanup ${cluster.resource} node=${node}`;

/** Undefined where a finding about the whole cluster, or about a constraint of Baton's, says why. */
function explainStopped(cluster: Observed, { node, standby, pending }: Member): Cause | undefined {
  if (standby) return { code: 'standby', why: 'the node is in standby', mend: `pcs node unstandby ${node}` };
  const ban = cluster.placements.find(
    (each) => each.node === node && each.on === 'member' && each.score === -INFINITY,
  );
  if (ban)
    return { code: 'banned', why: `${ban.id} bans the member`, mend: `pcs constraint delete ${ban.id}` };
  if (cluster.disabled || isKeptOut(cluster, node)) return undefined;
  if (pending) return { code: 'in-transition', why: `Pacemaker is running ${pending}`, mend: null };
  const failed = cluster.failures.some((failure) => failure.node === node);
  return {
    code: 'stopped',
    why: `the member is stopped${failed ? ' after a failure' : ''}`,
    mend: failed
      ? cleanUp(cluster, node)
      : `crm_resource --why --resource ${cluster.parent.id} --node ${node}`,
  };
}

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
  const { node } = member;
  switch (member.role) {
    case 'offline':
      return { code: 'offline', why: 'the node is offline', mend: `pcs cluster start ${node}` };
    case 'failed':
      return { code: 'failed', why: 'the member has failed', mend: readLog(cluster, node) };
    case 'active':
      return {
        code: 'active',
        why: 'it is writable but not the master; its next monitor mends that',
        mend: null,
      };
    case 'stopped':
      return explainStopped(cluster, member);
    default:
      return explainRunning(cluster, member);
  }
}

function mendReported(cluster: Observed, node: string, code: string): string {
  if (code === 'schema-skew' || code === 'no-installed-schema') return `ssh ${node} baton schema diff`;
  return code === 'conversion-failed' ? UPDATE : readLog(cluster, node);
}

/** The report of a member that is not running tells of the past. */
export const isRunning = ({ role }: Member): boolean => ['master', 'backup', 'active'].includes(role);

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
    causes.push(
      ...report.problems.map((each) => ({ ...each, mend: mendReported(cluster, node, each.code) })),
    );
    if (report.unfit)
      causes.push({
        code: report.unfit.code,
        why: `it may not be promoted: ${report.unfit.why}`,
        mend: null,
      });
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
    notes.push({ code: 'restart-pending', node, why, mend: 'baton update --run true' });
  }
  return notes;
}
