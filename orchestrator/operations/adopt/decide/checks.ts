import type { Adoption, AgentKind, NodeAnswer } from '../../../../schemas/adoption';
import { findMaster, type Observed } from '../../../../schemas/observed';
import { explainDown, explainUnmanaged, isRunning, refuseFor } from '../../../core/decide/members';
import { refuse, type Refused } from '../../../core/decide/progress';

export type Answers = Record<string, NodeAnswer>;

/** Why a change of agent may not begin. One that has begun is not asked again: it must be able to end. */
export function findObstacle(cluster: Observed, towards: AgentKind): Refused | undefined {
  const { members, update, constraints, claims } = cluster;
  if (!cluster.quorum) return refuse('no-quorum', 'there is no quorum');
  if (members.length === 0) return refuse('no-members', `no node may run ${cluster.resource}`);
  const offline = members.find(({ role }) => role === 'offline');
  if (offline) {
    const cause = explainDown(cluster, offline);
    return refuseFor({ ...cause, why: `${offline.node} is offline, so it cannot be checked` });
  }
  const neglect = members.map((member) => explainUnmanaged(cluster, member)).find(Boolean);
  if (neglect) return refuseFor(neglect);
  const masters = members.filter(({ role }) => role === 'master').map(({ node }) => node);
  if (masters.length > 1) return refuse('two-masters', `Pacemaker shows ${masters.join(' and ')} as masters`);
  if (towards === 'baton') return undefined;

  if (masters.length === 0) return NO_MASTER;
  if ((update && update.record.finished === undefined) || constraints.length > 0)
    return refuse('in-update', 'an update or a hand-over is under way; see baton status');
  if (claims.length > 0 || cluster.claimsUnreadable)
    return refuse('has-claims', 'the stock agent keeps no claims; withdraw them first');
  const behind = members.find(
    (member) => isRunning(member) && member.role !== 'master' && member.sync !== 'in-sync',
  );
  return (
    behind && refuse('not-in-sync', `${behind.node} is not in sync, and the stock agent could promote it`)
  );
}

export const NO_MASTER = refuse(
  'no-master',
  'there is no master, and the stock agent could promote any copy',
);

const statesOf = (answer: NodeAnswer | undefined): string[] =>
  Object.values(answer?.servers ?? {}).map(({ state }) => state);

/**
 * The node whose servers are to go on running, if any. Pacemaker's word is not enough: in maintenance it
 * sees no server die, and while it probes anew it knows of no master.
 */
export function findServing(
  cluster: Observed,
  answers: Answers,
  record: Pick<Adoption, 'stage' | 'master'> | undefined,
): { kind: 'found'; master: string | undefined } | Refused {
  const shown = findMaster(cluster)?.node;
  const begun = record?.stage === 'changing';
  const serves = (node: string | undefined): boolean => {
    const states = statesOf(answers[node ?? '']);
    return states.length > 0 && states.every((state) => state === 'writable');
  };
  const master = [shown, begun ? record.master : undefined].find(serves);
  if (master !== undefined) return { kind: 'found', master };
  if (shown !== undefined && !begun) {
    const why = `Pacemaker shows ${shown} as the master, but its servers are not both writable, or not where Baton expects them`;
    return refuse('master-not-serving', why);
  }
  const active = Object.keys(answers).find(
    (node) => statesOf(answers[node]).includes('writable') && !(begun && node === record.master),
  );
  return active === undefined
    ? { kind: 'found', master: undefined }
    : refuse('unsettled', `${active} has a writable database, and Pacemaker shows no master; try again`);
}

/** The first code, with every node's reasons, so that all can be mended in one go. */
export function findProblems(answers: Record<string, Pick<NodeAnswer, 'problems'>>): Refused | undefined {
  const problems = Object.entries(answers).flatMap(([node, answer]) =>
    (answer.problems ?? []).map(({ code, why }) => ({ code, why: `${node}: ${why}` })),
  );
  return problems[0] && refuse(problems[0].code, problems.map(({ why }) => why).join('\n  '));
}

/** The stock agent converts a member's files to the installed schema at start, whatever the master runs. */
export function findSkew(answers: Answers, master: string): Refused | undefined {
  const live = Object.entries(answers[master]?.servers ?? {});
  const nodes = Object.keys(answers).filter((node) =>
    live.some(([key, server]) => answers[node]?.servers?.[key]?.installed !== server.live),
  );
  const why = `the schemas installed on ${nodes.join(', ')} are not the live ones, which the stock agent cannot bear; finish the update first`;
  return nodes.length > 0 ? refuse('schema-skew', why) : undefined;
}
