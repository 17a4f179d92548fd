import type { Member, Observed } from '../../../../schemas/observed';
import { majorityOf, type RaftDatabase } from '../../../../schemas/raft';
import type { UpdateRecord } from '../../../../schemas/update-record';

// What an update reads off a RAFT cluster. A Pacemaker cluster has no databases here.

export const listDatabases = ({ raft }: Observed): RaftDatabase[] => raft?.databases ?? [];

export const countLeads = (cluster: Observed, node: string): number =>
  listDatabases(cluster).filter(({ leader }) => leader === node).length;

/** Its node answers, and none of its servers is stopped. */
export const isWhole = ({ report, raft }: Member): boolean =>
  report !== undefined && Object.values(raft?.servers ?? {}).every(({ state }) => state !== 'stopped');

export const isOutdated = ({ raft }: Member): boolean =>
  Object.values(raft?.servers ?? {}).some(({ outdated }) => outdated);

export const listHolding = ({ members }: Observed): string[] =>
  members.flatMap(({ node, raft }) => (raft?.holdsConversion ? node : []));

/** Enough servers run that an election, or a stall, will end by itself. */
export const mayRegainMajority = (cluster: Observed): boolean =>
  listDatabases(cluster).every(({ key, voters }) => {
    const alive = cluster.members.filter(
      ({ role, raft }) => role !== 'offline' && raft?.servers[key]?.state !== 'stopped',
    );
    return alive.length >= majorityOf(voters.length);
  });

export const isTimerChanging = ({ members }: Observed, key: string): boolean =>
  members.some(({ raft }) => raft?.servers[key]?.status?.nextElectionTimer !== undefined);

/** The databases whose election timer is not known to be back where the update found it. */
export const listRaised = (
  cluster: Observed,
  { timers = {} }: UpdateRecord,
): { database: RaftDatabase; usual: number }[] =>
  listDatabases(cluster).flatMap((database) => {
    const { key, electionTimer = Infinity } = database;
    const usual = timers[key];
    return usual !== undefined && (electionTimer > usual || isTimerChanging(cluster, key))
      ? { database, usual }
      : [];
  });

/** Whether Open vSwitch `version` is `least` or later. Undefined if it is unknown. */
export const isAtLeast = (version: string | undefined, least: string): boolean | undefined =>
  version === undefined ? undefined : version.localeCompare(least, 'en', { numeric: true }) >= 0;

/** From 2.15 on, a server logs a change as a difference, which no older one can read. */
export const writesDiffs = (version: string | undefined): boolean | undefined => isAtLeast(version, '2.15');

export function describeRaftState({ node, role, raft }: Member): string {
  if (raft?.unreached !== undefined) return `${node} does not answer: ${raft.unreached}`;
  const [key, server] = Object.entries(raft?.servers ?? {}).find(([, { inSync }]) => !inSync) ?? [];
  if (role === 'stopped' || key === undefined || !server) return `${node} is ${role}`;
  const running = server.connected ? 'has not caught up' : 'is not in touch with a majority';
  return `the ${key} server of ${node} ${server.state === 'running' ? running : `is ${server.state}`}`;
}
