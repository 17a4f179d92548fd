import type { Peer } from '../../../lib/protocol/observed';
import { normalizeAddress } from '../../../lib/system/sockets';
import { isCutOff } from '../../rules/cut-off';
import { endShutOut, isShutOut, shutClientsOut } from '../daemons/clients';
import type { Member } from '../member';
import { type Check, oneAtATime, type Round, ROUND_MILLISECONDS } from './checks';

// Rule 9: a cut-off master takes few writes. It probes the other nodes' client port, on which no backup listens,
// so that their kernels answer however loaded they are. Silence is counted in probes and not in time, so that
// this process's own delays count for nothing.

/** After so many unanswered probes Corosync is asked, and without its word the clients are shut out. */
const MISSED = { doubt: 2, shut: 4 };
const CONFIRM_MILLISECONDS = 10_000;

async function isStillMaster({ store, deadline }: Member): Promise<boolean> {
  const soon = deadline.within(CONFIRM_MILLISECONDS);
  // Twice: the first may be let through by a new ring, of whose lost quorum Pacemaker has yet to hear.
  await store.confirmQuorum(soon);
  await store.confirmQuorum(soon);
  const { nodes } = await store.read(soon);
  return nodes.every(({ name, report }) => name === store.node || report?.role !== 'master');
}

/** `wake` has the watcher open the listeners again, under the lock. */
export function guardQuorum(wake: () => void): Check {
  /** By node: the probes since its last answer. */
  const missed = new Map<string, number>();
  /** Those that answer them. The others are behind a firewall. */
  const reachable = new Set<string>();
  /** Of nodes that have reported none. Each name is looked up once, since a resolver may hang with the network. */
  const addresses = new Map<string, Promise<string | undefined>>();
  const [confirming, shutting] = [oneAtATime('confirm the quorum'), oneAtATime('shut the clients out')];

  async function confirm(member: Member): Promise<void> {
    if (!(await isStillMaster(member).catch(() => false))) return member.clock.sleep(2 * ROUND_MILLISECONDS);
    // The ring is whole, so a firewall may have come up since these last answered.
    for (const [node, count] of missed) {
      if (count < MISSED.doubt) continue;
      missed.delete(node);
      reachable.delete(node);
    }
    if (!isShutOut(member)) return;
    member.log.info('this is still the master, and has quorum: letting clients in');
    endShutOut(member);
    wake();
  }

  /** Their streams tell instead, once there is a write to send. A node that has none shares the fate of those that have. */
  async function judgeFirewalled({ member, observation: { peers, address } }: Round): Promise<void> {
    const firewalled = peers.filter(({ node, votes }) => votes && !reachable.has(node));
    if (firewalled.length === 0) return;
    const ports = member.spec.databases.map(({ peerPort }) => peerPort);
    const connections = await member.network.listConnections([address ?? member.spec.vip], ports);
    const isResendingTo = (host: string | undefined): boolean =>
      connections.some(({ remote, resending }) => resending && (host === undefined || remote === host));
    for (const { node, report } of firewalled.filter(({ node }) => !reachable.has(node))) {
      const host = report?.source === member.store.node ? report.address : undefined;
      if (!isResendingTo(host && normalizeAddress(host))) missed.delete(node);
      else if (!missed.has(node)) missed.set(node, MISSED.doubt);
    }
  }

  function probe({ network, spec }: Member, { node, report }: Peer): void {
    if (report?.address !== undefined) addresses.set(node, Promise.resolve(report.address));
    else if (!addresses.has(node)) addresses.set(node, network.resolveName(node));
    void addresses.get(node)?.then((host) => {
      if (host === undefined) return;
      network.probe(host, spec.databases[0]?.clientPort ?? 0, MISSED.shut * ROUND_MILLISECONDS, () => {
        missed.set(node, 0);
        reachable.add(node);
      });
    });
  }

  async function round(present: Round): Promise<void> {
    const {
      member: now,
      observation: { master, peers },
    } = present;
    if (peers.length < 2) {
      missed.clear();
      return;
    }
    if (!master) {
      // A master may be cut off before its first probe, so a backup finds out beforehand whose silence will count.
      missed.clear();
      for (const node of reachable) missed.set(node, 0);
      for (const peer of peers) if (peer.votes && !reachable.has(peer.node)) probe(now, peer);
      return;
    }
    await judgeFirewalled(present);
    const isSilent = (node: string, probes: number): boolean => (missed.get(node) ?? 0) >= probes;
    const isCutOffFor = (probes: number): boolean =>
      isCutOff(peers.map(({ node, votes = false }) => ({ votes, silent: isSilent(node, probes) })));

    if (isCutOffFor(MISSED.shut) && !isShutOut(now)) {
      const silent = peers.flatMap(({ node }) => (isSilent(node, MISSED.shut) ? node : []));
      shutting(now, () => shutClientsOut(now, silent));
    }
    if (isCutOffFor(MISSED.doubt) || isShutOut(now)) confirming(now, () => confirm(now));
    for (const peer of peers.filter(({ votes }) => votes)) {
      const count = missed.get(peer.node);
      if (count !== undefined) missed.set(peer.node, count + 1);
      probe(now, peer);
    }
  }

  return { round };
}
