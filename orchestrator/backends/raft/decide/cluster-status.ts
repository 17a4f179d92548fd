import type { ClusterStatus, Peer } from '../../../../schemas/raft';

const MEMBERSHIPS: Record<string, ClusterStatus['membership']> = {
  cluster: 'member',
  joining: 'joining',
  leaving: 'leaving',
  left: 'left',
  failed: 'failed',
  disconnected: 'disconnected',
};

const toNumber = (digits: string | undefined): number | undefined =>
  digits === undefined ? undefined : Number(digits);

/** A connection in brackets is down. An outgoing one is named `0000` until the other end has spoken. */
function readPeers(text: string, connections: string[]): Peer[] {
  return [...text.matchAll(/^ +(\S+) \(([0-9a-f]{4}) at (\S+)\)(.*)$/gm)].map(
    ([, nickname = '', id = '', address = '', rest = '']) => ({
      id,
      address,
      connected: rest.includes('(self)') || ['<-', '->'].some((way) => connections.includes(way + nickname)),
      silence: toNumber(/last msg (\d+) ms/.exec(rest)?.[1]),
      matchIndex: toNumber(/match_index=(\d+)/.exec(rest)?.[1]),
    }),
  );
}

/** Undefined if `text` is not what `cluster/status` prints. */
export function parseClusterStatus(text: string): ClusterStatus | undefined {
  const field = (name: string): string => new RegExp(`^${name}: ?(.*)$`, 'm').exec(text)?.[1] ?? '';
  const uuid = (name: string): string | undefined => /\(([0-9a-f-]{36})\)/.exec(field(name))?.[1];
  const [sid, role] = [uuid('Server ID'), field('Role')];
  const membership = MEMBERSHIPS[field('Status').split(' ')[0] ?? ''];
  const end = /, (\d+)\]/.exec(field('Log'))?.[1];
  if (!sid || !membership || !end) return undefined;

  const lastIndex = Number(end) - 1;
  // The count of entries that are not applied is unsigned, and wraps while a snapshot is installed.
  const before = (name: string): number => Math.max(0, lastIndex - Number(field(`Entries not yet ${name}`)));
  const [timer, nextTimer] = field('Election timer').match(/\d+/g) ?? [];
  const leader = field('Leader');
  return {
    cid: uuid('Cluster ID'),
    sid,
    address: field('Address'),
    membership,
    role: role === 'leader' || role === 'candidate' ? role : 'follower',
    term: Number(field('Term')),
    leader: leader === 'self' ? sid.slice(0, 4) : /^[0-9a-f]{4}$/.exec(leader)?.[0],
    electionTimer: Number(timer ?? 1000),
    nextElectionTimer: toNumber(nextTimer),
    lastIndex,
    commitIndex: before('committed'),
    appliedIndex: before('applied'),
    peers: readPeers(text, field('Connections').split(' ')),
    strangers: field('Connections').match(/(^| )<-0000\b/g)?.length,
    remotes: field('Remotes for joining').split(' ').filter(Boolean),
  };
}
