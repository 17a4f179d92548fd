import type { Member, ObservedRaft } from '../../../../schemas/observed';
import { hostOf, type RaftDatabase, type RaftServer } from '../../../../schemas/raft';
import { formatBytes } from '../../../core/decide/bytes';
import { adviseTimer, estimateStall } from '../../../core/decide/election-timer';
import { findMove } from '../../../core/update/decide/installed';
import { findUnfinished } from '../../../core/update/decide/record';
import { explainStale, forDatabases, tellLeader, titleOf } from '../../status/decide/raft-findings';
import { finding, unchecked, type Verdict } from './check';
import { type Mend, run, runOn } from './mend';

// The checks that only a RAFT cluster has.

/** What a node says beside its servers. */
export interface UnitFacts {
  /** The files in which its units' settings name the cluster. */
  settings: string[];
  /** The units that a boot should start, and would not. */
  disabled: string[];
  /** The databases' addresses that its northd was given. Empty if none runs. */
  northdRemotes: string[];
}

export interface RaftInput {
  cluster: ObservedRaft;
  /** By node; or why it was not asked. */
  units: Record<string, UnitFacts | string>;
  statedBytes?: number;
}

type RaftChecker = (seen: RaftInput) => Verdict[];

const RAFT_PORTS: Record<string, string> = { nb: '6643', sb: '6644' };

const listServers = ({ members }: ObservedRaft, key: string): (RaftServer & { node: string })[] =>
  members.flatMap(({ node, raft }) => (raft?.servers[key] ? { ...raft.servers[key], node } : []));

function onLeader(cluster: ObservedRaft, database: RaftDatabase, command: string, word: string): Mend {
  const told = tellLeader(cluster, database, command, word);
  return told ? runOn(told.member.node, ...told.words) : [];
}

const orNone = (mend: Mend): Mend | undefined => (mend.length > 0 ? mend : undefined);

export const checkVoters: RaftChecker = ({ cluster }) =>
  forDatabases(cluster, (database) => {
    const stale = database.voters.filter((voter) => voter.stale);
    const verdicts = stale.map((voter) => {
      const mend = orNone(onLeader(cluster, database, 'cluster/kick', voter.id));
      return finding('stale-voter', explainStale(database, voter), mend, voter.node);
    });
    const count = new Set(database.voters.map(({ address }) => address)).size;
    if (count < 3) {
      const why = `there ${count === 1 ? 'is 1 voter' : `are ${count} voters`}, so no member can stop without stopping all writes; join more, to make three`;
      verdicts.push(finding('too-few-voters', why, undefined));
    } else if (count % 2 === 0) {
      const why = `${count} voters survive no more failures than ${count - 1}, and an even split leaves no majority; join one more, or forget one`;
      verdicts.push(finding('even-voters', why, undefined));
    }
    return verdicts;
  });

/** A file also holds the log since its last compaction, so the smallest is nearest to the data's size. */
function measure(cluster: ObservedRaft, { key }: RaftDatabase): number | undefined {
  const sizes = listServers(cluster, key).flatMap(({ bytes, inSync }) => (inSync && bytes) || []);
  return sizes.length > 0 ? Math.min(...sizes) : undefined;
}

/** A timer may at most be doubled at a time. */
export function listTimerSteps(from: number, to: number): number[] {
  const next = Math.min(from * 2, to);
  return from >= to ? [] : [next, ...listTimerSteps(next, to)];
}

export const checkTimer: RaftChecker = ({ cluster, statedBytes = 0 }) => {
  const sizes = cluster.raft.databases.map((database) => measure(cluster, database));
  const total = sizes.reduce<number>((sum, bytes = 0) => sum + bytes, 0);
  return cluster.raft.databases.flatMap((database, at) => {
    const [timer, measured] = [database.electionTimer, sizes[at]];
    if (timer === undefined || measured === undefined)
      return unchecked(`no member in sync shows the ${titleOf(database)}'s timer and size`);
    // It is the Southbound that grows with a site.
    const bytes = measured + (database.key === 'sb' ? Math.max(0, statedBytes - total) : 0);
    const stall = estimateStall(bytes);
    if (timer >= stall) return [];
    const mend = listTimerSteps(timer, adviseTimer(bytes)).flatMap((step) =>
      onLeader(cluster, database, 'cluster/change-election-timer', String(step)),
    );
    const why = `the ${titleOf(database)}'s election timer is ${timer} ms, and giving a client a copy of ${formatBytes(bytes)} stalls the leader for about ${stall} ms, which would depose it`;
    return finding('timer-short', why, orNone(mend));
  });
};

/** Judges each node that answered, and says which did not. */
const onEachMember = (
  { cluster, units }: RaftInput,
  judge: (member: Member, facts: UnitFacts) => Verdict[],
): Verdict[] =>
  cluster.members.flatMap((member) => {
    const facts = units[member.node] ?? 'it was not asked';
    return typeof facts === 'string' ? unchecked(facts, member.node) : judge(member, facts);
  });

/** ovn-ctl's options for joining through another member. */
function spellRemote({ key, voters }: RaftDatabase, node: string): string | undefined {
  const address = voters.find((voter) => voter.node !== node && !voter.stale)?.address;
  if (address === undefined) return undefined;
  const [host, port] = [hostOf(address), address.split(':').at(-1)];
  const options = {
    addr: host.includes(':') ? `[${host}]` : host,
    proto: address.startsWith('ssl:') ? 'ssl' : undefined,
    port: port === RAFT_PORTS[key] ? undefined : port,
  };
  return Object.entries(options)
    .flatMap(([name, value]) => (value === undefined ? [] : `--db-${key}-cluster-remote-${name}=${value}`))
    .join(' ');
}

export const checkFounding: RaftChecker = (seen) =>
  onEachMember(seen, ({ node, raft }, { settings }) => {
    const { databases } = seen.cluster.raft;
    if (databases.some(({ key }) => raft?.servers[key]?.withoutFile === undefined))
      return [
        unchecked(
          "no unit's settings name the cluster, so what a start does without a file is unknown",
          node,
        ),
      ];
    const founding = databases.filter(({ key }) => raft?.servers[key]?.withoutFile === 'found');
    if (founding.length === 0) return [];
    const edits = founding.flatMap((database) => {
      const remote = spellRemote(database, node);
      return remote === undefined ? [] : ['-e', `s/--db-${database.key}-cluster-local-addr=/${remote} &/`];
    });
    const why = `if its files were lost, it would found a new, empty cluster and serve that to clients, since its settings name no member to join (${founding.map(titleOf).join(', ')})`;
    const mend = edits.length > 0 ? runOn(node, 'sed', '-i', ...edits, ...settings) : undefined;
    return [finding('would-found', why, mend, node)];
  });

export const checkSchemas: RaftChecker = ({ cluster }) =>
  cluster.members.flatMap((member) => {
    const { node, raft, sync } = member;
    if (sync !== 'in-sync') return unchecked('it is not in sync, so its schemas were not compared', node);
    if (Object.values(raft?.servers ?? {}).some(({ installed }) => !installed))
      return unchecked('its installed schemas cannot be read', node);
    if (!findMove(member) || raft?.holdsConversion || findUnfinished(cluster)) return [];
    const why =
      'its installed schemas are not the live ones, so at its next start ovn-ctl may convert the whole cluster, with no snapshot';
    return finding('would-convert', why, run('baton', 'schema', 'upgrade'), node);
  });

export const checkBoot: RaftChecker = (seen) =>
  onEachMember(seen, ({ node, raft }, { disabled }) => {
    if (Object.values(raft?.servers ?? {}).some(({ unit }) => unit === undefined))
      return [
        unchecked("no unit of the distribution's runs its databases, so what a boot does is unknown", node),
      ];
    if (disabled.length === 0) return [];
    const why = `a boot would not start its databases, since ${disabled.join(' and ')} is not enabled`;
    return [finding('not-enabled', why, runOn(node, 'systemctl', 'enable', ...disabled), node)];
  });

/** northd writes only to leaders, and the two databases elect theirs apart. */
export const checkNorthd: RaftChecker = (seen) =>
  onEachMember(seen, ({ node }, { northdRemotes }) => {
    if (!northdRemotes.some((remote) => /^unix:[^,]*$/.test(remote))) return [];
    const why =
      'its northd knows only the local server, so it stops working unless this member leads both databases; list every member in --ovn-northd-nb-db and --ovn-northd-sb-db';
    return [finding('northd-local', why, undefined, node)];
  });
