import type { Problem } from '../../../../schemas/member-report';
import { findMaster, type Member, type Observed } from '../../../../schemas/observed';
import type { Finding } from '../../../../schemas/status';
import { type Cause, explainDown, isRunning } from '../../../core/decide/members';
import {
  checkDisk,
  deleteFloor,
  readLog,
  releaseNode,
  resumeNorthd,
  runBaton,
} from '../../../core/decide/mends';
import { explainSkew } from './package-findings';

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
  if (member.role === 'active') {
    const why = 'it is writable but not the master; its next monitor mends that';
    return { code: 'active', why, mend: null };
  }
  if (isRunning(member)) return explainRunning(cluster, member);
  const cause = explainDown(cluster, member);
  // A finding about the whole cluster, or about a constraint of Baton's, says these.
  return cause.code === 'disabled' || cause.code === 'kept-out' ? undefined : cause;
}

function mendReported(cluster: Observed, node: string, code: string): string | null {
  switch (code) {
    case 'no-installed-schema':
      return runBaton(node, 'schema diff');
    case 'conversion-failed':
      return runBaton(node, 'schema rehearse');
    case 'disk-full':
    case 'disk-tight':
      return checkDisk(cluster, node);
    case 'no-northd':
      return `crm_resource --resource ${cluster.resource} --set-parameter manage_northd --parameter-value yes`;
    case 'northd-inactive':
      return resumeNorthd(node);
    case 'floor-unreadable':
      return deleteFloor(cluster);
    // Their sentences say all that is known.
    case 'cut-off':
    case 'listener-closed':
    case 'listener-conflict':
    case 'keys-unusable':
      return null;
    default:
      return readLog(cluster, node);
  }
}

function explainReported(cluster: Observed, member: Member, problem: Problem): Cause {
  if (problem.code === 'schema-skew') return explainSkew(cluster, member, problem);
  return { ...problem, mend: mendReported(cluster, member.node, problem.code) };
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
    const mend = releaseNode(cluster, node, 'maintenance');
    causes.push({ code: 'maintenance', why: 'the node is in maintenance', mend });
  }
  if (report && isRunning(member)) {
    const { problems, unfit } = report;
    const others = problems.filter(({ code }) => code !== unfit?.code);
    causes.push(...others.map((each) => explainReported(cluster, member, each)));
    if (unfit) {
      const { code, why } = unfit;
      causes.push({ code, why: `it may not be promoted: ${why}`, mend: mendUnfit(cluster, node, code) });
    }
  }
  return causes.map(({ code, why, mend }) => ({ code, node, why, mend }));
}
