import type { Database } from '../../../../agents/lib/protocol/observed';
import { decideSchemaMove } from '../../../../agents/lib/protocol/schema-move';
import type { Problem, SchemaId } from '../../../../schemas/member-report';
import type { ObservedRaft } from '../../../../schemas/observed';
import { isPresent, listPresent, refuseRival, refuseUnseated } from '../../../backends/raft/decide/seats';
import { listKeptOut } from '../../../core/decide/members';
import { refuse, type Refused } from '../../../core/decide/progress';

// A restore founds a new cluster among the members that answer. The others are left with the old one.

/** A member that has founded a cluster by mistake knows nothing of the real one, but that one's servers still call it. */
function refuseStray({ members, raft }: ObservedRaft): Refused | undefined {
  const isAccountedFor = (key: string, cid: string | undefined): boolean =>
    members.some((member) => !isPresent(member) || member.raft?.servers[key]?.cid !== cid);
  const called = members.find((member) =>
    raft.databases.some(
      ({ key, cid }) => member.raft?.servers[key]?.status?.strangers && !isAccountedFor(key, cid),
    ),
  );
  if (!called) return undefined;
  const why = `servers of another cluster call ${called.node}, which may have founded this one by mistake: run baton status on one of them`;
  return refuse('two-clusters', why);
}

/** `down` are the nodes that the operator has said are off. */
export function refuseRaftRestore(cluster: ObservedRaft, down: string[]): Refused | undefined {
  const { databases } = cluster.raft;
  const present = listPresent(cluster);
  const out = listKeptOut(cluster).find(({ node }) => present.includes(node));
  // Without a majority, no update could be brought to its end first.
  if (out && cluster.quorum)
    return refuse(
      'kept-out',
      `an update keeps ${out.node} out, and may have left it half updated: resume or abort that first`,
    );
  const keys = databases.map(({ key }) => key);
  return (
    databases.map((database) => refuseRival(cluster, database, down)).find(Boolean) ??
    refuseStray(cluster) ??
    refuseUnseated(cluster, present, keys)
  );
}

export interface SchemaPlan {
  /** The keys of the databases that are converted to the installed schemas before they are served. */
  convert: string[];
  warning?: Problem;
}

export const describeSkew = (cause: string): Problem => ({
  code: 'schema-skew',
  why: `the snapshot has other schemas than the members, and is served on its own, since ${cause}; baton schema upgrade converts it`,
});

/** As a promotion would under Pacemaker: only forwards, and not ahead of an update that has not converted yet. */
export function planSchemas(cluster: ObservedRaft, restored: Record<string, SchemaId>): SchemaPlan {
  const { databases } = cluster.raft;
  if (databases.every(({ key, live }) => live?.hash === restored[key]?.hash)) return { convert: [] };
  const reports = cluster.members.filter(isPresent).map(({ report }) => report?.databases);
  const installedOf = (key: string): (SchemaId | undefined)[] =>
    reports.map((each) => each?.[key]?.installed);
  if (databases.some(({ key }) => new Set(installedOf(key).map((schema) => schema?.hash)).size > 1))
    return { convert: [], warning: describeSkew('they have not all the same ones installed') };

  const pairs = databases.map(({ key }) => ({
    ...{ key, live: restored[key], installed: installedOf(key)[0] },
    copy: { kind: 'unplaced', hasContent: true },
  }));
  const move = decideSchemaMove({ databases: pairs as Database[], upgrade: 'on-promote' });
  if (move.kind === 'same') return { convert: [] };
  if (move.kind === 'stay') return { convert: [], warning: describeSkew(move.why) };
  const versions = pairs
    .filter(({ key }) => move.keys.includes(key))
    .map(
      ({ key, live, installed }) => `${key} ${live?.version ?? ''}, installed ${installed?.version ?? ''}`,
    );
  const why = `the snapshot has other schemas than the members (${versions.join('; ')}), and is converted to those`;
  return { convert: move.keys, warning: { code: 'converts', why } };
}
