import { compareEnds, type LogEnd } from '../../../../agents/lib/ovsdb/decide/log-end';
import type { ObservedRaft } from '../../../../schemas/observed';
import { isRefounded, majorityOf, type RaftDatabase } from '../../../../schemas/raft';
import type { Loss, MemberCopy } from '../../../../schemas/salvage';
import {
  isAlive,
  isPresent,
  listPresent,
  listSilent,
  refuseRival,
  refuseUnseated,
} from '../../../backends/raft/decide/seats';
import { findMember } from '../../../core/decide/members';
import { refuse, type Refused } from '../../../core/decide/progress';
import type { Survey } from './plan';

// A salvage founds a new cluster for each database that cannot regain its majority, from the freshest log that is left.

/** What one member's file of one database holds. */
export interface LogCopy {
  node: string;
  key: string;
  cid?: string;
  /** Absent if it holds no data. */
  end?: LogEnd;
  /** Why it cannot be read, or not to its end. */
  damage?: string;
}

export interface Choice {
  /** Whose copies to go on with, in place of the freshest. */
  node?: string;
  /** The members that are off, or cannot start. */
  down: string[];
}

export interface RaftPlan {
  kind: 'salvage';
  /** By the key of each database that is founded anew: whose copy it is founded from. */
  sources: Record<string, string>;
  losses: Loss[];
}

type Held = LogCopy & { end: LogEnd };

const spell = ({ term, index }: LogEnd): string => `${term}.${index}`;

export const listLeaderless = ({ raft }: ObservedRaft): RaftDatabase[] =>
  raft.databases.filter(({ hasMajority }) => !hasMajority);

/** The freshest first. */
export const rankCopies = (copies: LogCopy[], { key, cid }: RaftDatabase): Held[] =>
  copies
    .flatMap((copy) => (copy.key === key && copy.cid === cid && copy.end ? { ...copy, end: copy.end } : []))
    .sort((a, b) => compareEnds(a.end, b.end));

/** Why a database needs no salvage, although it has no leader now. */
function findHope(
  cluster: ObservedRaft,
  database: RaftDatabase,
  held: Held[],
  down: string[],
): Refused | undefined {
  const { key, name, voters } = database;
  // Its files are as Baton wrote them, so this is a salvage or a restore that was cut short, and nothing is lost by another.
  if (held[0]?.end.term === 1 && isRefounded(held[0].end.index)) return undefined;
  const nodes = voters.flatMap(({ node, stale }) => (stale ? [] : node));
  const stateOf = (node: string): string | undefined => findMember(cluster, node)?.raft?.servers[key]?.state;
  const running = nodes.filter((node) =>
    stateOf(node) ? stateOf(node) !== 'stopped' : isAlive(cluster, database, node),
  );
  const needed = majorityOf(voters.length);
  if (running.length >= needed) {
    const why = `${running.join(' and ')} run, and are a majority of ${name}: they elect a leader once they reach each other`;
    return refuse('majority-alive', why);
  }
  const startable = nodes.filter(
    (node) =>
      stateOf(node) === 'stopped' &&
      !down.includes(node) &&
      held.some((copy) => copy.node === node && !copy.damage),
  );
  if (running.length + startable.length < needed) return undefined;
  const why = `${name} regains its majority, with nothing lost, if you start ${startable.join(' and ')}. Name a member that cannot start with --down`;
  return refuse('majority-stopped', why);
}

function listLosses(cluster: ObservedRaft, database: RaftDatabase, copies: LogCopy[], chosen: Held): Loss[] {
  const { key, cid, voters } = database;
  const held = rankCopies(copies, database);
  const past = `writes to ${key} after ${spell(chosen.end)}`;
  const ahead = held
    .filter(({ end }) => compareEnds(end, chosen.end) < 0)
    .map(({ node, end }): Loss => ({
      code: 'ahead',
      node,
      why: `the ${past}, which ${node} holds up to ${spell(end)}`,
    }));
  const foreign = copies
    .filter((copy) => copy.key === key && copy.end && copy.cid !== cid)
    .map(({ node }): Loss => ({
      code: 'unrelated',
      node,
      why: `all that is only in ${node}'s ${key}, which is of another cluster`,
    }));

  // A write was acknowledged only once a majority had it, so fewer unknown copies than that can hide none.
  const whole = held.filter(({ damage }) => damage === undefined).map(({ node }) => node);
  const unknown = voters.filter(({ node, stale }) => stale || !whole.includes(node));
  if (unknown.length < majorityOf(voters.length)) return [...ahead, ...foreign];
  const silent = listSilent(cluster, database);
  const explain = (node: string): Loss => {
    const { damage } = copies.find((copy) => copy.node === node && copy.key === key) ?? {};
    const cause = silent.includes(node)
      ? 'it does not answer'
      : damage
        ? `its file is damaged: ${damage}`
        : 'its file is lost';
    return { code: 'unknown', node, why: `any ${past} that ${node} had taken; ${cause}` };
  };
  return [...ahead, ...foreign, ...[...new Set(unknown.map(({ node }) => node))].map(explain)];
}

/** `copies` are those of the databases that have no leader, on the members that answer. */
export function planRaftSalvage(
  cluster: ObservedRaft,
  copies: LogCopy[],
  { node, down }: Choice,
): RaftPlan | Refused {
  const judged = listLeaderless(cluster).map((database) => {
    const held = rankCopies(copies, database);
    return { database, held, hope: findHope(cluster, database, held, down) };
  });
  const lost = judged.filter(({ hope }) => !hope);
  if (lost.length === 0)
    return (
      judged[0]?.hope ??
      refuse('has-majority', 'every database has a leader with a majority, so there is nothing to salvage')
    );

  const plan: RaftPlan = { kind: 'salvage', sources: {}, losses: [] };
  for (const { database, held } of lost) {
    const chosen = held.find((copy) => node === undefined || copy.node === node);
    const whose = node === undefined ? 'no member that answers has a' : `${node} has no`;
    if (!chosen) return refuse('no-copy', `${whose} copy of ${database.name}; see baton snapshot restore`);
    plan.sources[database.key] = chosen.node;
    plan.losses.push(...listLosses(cluster, database, copies, chosen));
  }
  return refuseUnseated(cluster, listPresent(cluster), Object.keys(plan.sources)) ?? plan;
}

/** It is apart from the plan, which the operator is shown before vouching for anything. */
export const refuseRivals = (
  cluster: ObservedRaft,
  { sources }: RaftPlan,
  down: string[],
): Refused | undefined =>
  cluster.raft.databases
    .map((each) => (each.key in sources ? refuseRival(cluster, each, down) : undefined))
    .find(Boolean);

/** A log's end stands for a position: its cluster is the history, and its index the step. */
export function surveyRaft(cluster: ObservedRaft, copies: LogCopy[], plan: RaftPlan | Refused): Survey {
  const describe = ({
    key,
    cid = '',
    end,
  }: LogCopy): [string, NonNullable<MemberCopy['databases']>[string]] => [
    key,
    end
      ? {
          kind: 'placed',
          position: { history: cid, term: end.term, tag: '', step: end.index, sealed: false },
        }
      : { kind: 'empty', position: null },
  ];
  const sources = plan.kind === 'salvage' ? plan.sources : {};
  const [first] = cluster.raft.databases.filter(({ key }) => key in sources);
  return {
    resource: cluster.resource,
    floor: null,
    copies: cluster.members.map(({ node, role }) => {
      const own = copies.filter((copy) => copy.node === node);
      return {
        node,
        role,
        databases: own.length > 0 ? Object.fromEntries(own.map(describe)) : null,
        unfit: null,
      };
    }),
    awaited: cluster.members.flatMap((member) =>
      first && !isPresent(member)
        ? { node: member.node, mend: `ssh ${member.raft?.address ?? member.node} true` }
        : [],
    ),
    best: (first && rankCopies(copies, first)[0]?.node) ?? null,
    chosen: (first && sources[first.key]) ?? null,
    sources,
    losses: plan.kind === 'salvage' ? plan.losses : [],
  };
}
