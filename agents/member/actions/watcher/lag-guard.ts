import { isDeepStrictEqual } from 'node:util';
import type { Position } from '../../../../schemas/position';
import type { Peer } from '../../../lib/protocol/observed';
import { sameTerm } from '../../../lib/protocol/positions';
import type { DatabaseSpec } from '../../../lib/protocol/spec';
import type { Deadline } from '../../../lib/system/deadline';
import { type Connection, normalizeAddress } from '../../../lib/system/sockets';
import type { Session } from '../../ports/ports';
import {
  type MissedRounds,
  countMissedRounds,
  LAGGING_ROUNDS,
  listLagging,
  listWatched,
  type Stream,
} from '../../rules/lag';
import { isRunning } from '../../rules/peers';
import { readOpening } from '../daemons/opening';
import type { Member } from '../member';
import { peerEndpoint } from '../observe/peers';
import { type LastObservation, PATIENCE_MILLISECONDS, observeCluster } from '../observe/cluster';
import { type Check, oneAtATime } from './checks';

// Rule 6: see rules/lag.ts. A write has reached a backup once this kernel has delivered the stream, and the backup's
// server has answered since. While no one writes, nothing is asked.

/** A busy server's kernel queues only ten connections, so a slow answer is waited for. */
const ANSWER_MILLISECONDS = 5000;
const CONNECT_MILLISECONDS = 1000;
const WRITE_MILLISECONDS = 10_000;
const OBSERVE_MILLISECONDS = 1000;

/** Who has what is written to one database. */
class LagTracker {
  missedRounds: MissedRounds;
  /** The members whose server answered in the last round. */
  heard: string[] = [];
  private readonly answered = new Set<string>();
  private readonly asking = new Set<string>();
  private readonly sessions = new Map<string, Promise<Session>>();
  /** Of the connections to the peer listener, when they were last read. */
  private ends = new Set<string>();

  constructor(
    private readonly database: DatabaseSpec,
    private stamp: string | undefined,
    named: string[],
  ) {
    this.missedRounds = Object.fromEntries(named.map((node) => [node, LAGGING_ROUNDS]));
  }

  async round(
    member: Member,
    { peers, at }: { peers: Peer[]; at: Position },
    watched: Peer[],
    connections: () => Promise<Connection[]>,
  ): Promise<void> {
    const { database } = this;
    const stamp = member.files.stamp(database.file);
    const wrote = stamp !== this.stamp;
    this.stamp = stamp;
    this.heard = [...this.answered];
    this.answered.clear();
    const isOwed = Object.keys(this.missedRounds).length > 0;
    this.missedRounds = countMissedRounds(this.missedRounds, watched, peers, {
      wrote,
      alive: isOwed && member.processes.find(database.key, database.pidfile) !== undefined,
      streams: this.heard.length > 0 ? this.findStreams(await connections()) : [],
      answered: this.heard,
    });
    // An upstream is asked for as long as its follower is. A report that was lost with its node's Pacemaker names the
    // upstream again at once, but says `relayed` only once it is in sync.
    const owed = watched.filter((peer) => peer.node in this.missedRounds && isRunning(peer));
    const isChained = ({ report }: Peer): boolean =>
      report?.relayed === true || watched.some(({ node }) => node === report?.source);
    const isNeeded = (peer: Peer): boolean => owed.includes(peer) || owed.some(isChained);
    for (const peer of watched.filter(isRunning).filter(isNeeded)) this.ask(member, peer, at);
  }

  close(): void {
    for (const node of this.sessions.keys()) this.hangUp(node);
  }

  /** An agent's questions come and go within a round. */
  private findStreams(all: Connection[]): Stream[] {
    const endOf = ({ remote, remotePort }: Connection): string => `${remote} ${remotePort}`;
    const [before, now] = [this.ends, all.filter(({ port }) => port === this.database.peerPort)];
    this.ends = new Set(now.map(endOf));
    return now
      .filter((each) => before.has(endOf(each)))
      .map(({ remote, stalled }) => ({ from: remote, stalled }));
  }

  private ask(member: Member, peer: Peer, at: Position): void {
    const { node } = peer;
    if (this.asking.has(node)) return;
    this.asking.add(node);
    const open = async (): Promise<Session> =>
      member.network.connect(
        peerEndpoint(peer, this.database),
        this.database,
        member.clock.after(CONNECT_MILLISECONDS),
      );
    const session = this.sessions.get(node) ?? open();
    this.sessions.set(node, session);
    void session
      .then((opened) => opened.isInTerm(at, member.clock.after(ANSWER_MILLISECONDS)))
      .then(
        (isCurrent) => isCurrent && this.answered.add(node),
        () => this.hangUp(node),
      )
      .finally(() => this.asking.delete(node));
  }

  private hangUp(node: string): void {
    this.sessions.get(node)?.then(
      (session) => session.close(),
      () => undefined,
    );
    this.sessions.delete(node);
  }
}

const withPlainAddress = (peer: Peer): Peer =>
  peer.report?.address === undefined
    ? peer
    : { ...peer, report: { ...peer.report, address: normalizeAddress(peer.report.address) } };

/** What the CIB has from this member, for its present term. */
const listNamed = ({ lagging, at }: LastObservation): string[] =>
  (sameTerm(lagging?.at, at) && lagging?.nodes) || [];

/** Names in the CIB, within two seconds, the members that this one's writes no longer reach. */
export function guardAgainstLag(): Check {
  let term: { at: Position; master: boolean; trackers: LagTracker[] } | undefined;
  /** What was last written, until an observation has had the time to show it. */
  let written: { nodes: string[]; fresh: Deadline } | undefined;
  let serial = 0;
  const write = oneAtATime('name the members that lag');
  const observeAgain = oneAtATime('look at the cluster', OBSERVE_MILLISECONDS);
  const close = (): void => {
    term?.trackers.forEach((tracker) => tracker.close());
    term = written = undefined;
  };

  return {
    close,
    async round({ member, observation }) {
      const { at, master } = observation;
      if (!sameTerm(term?.at, at) || term?.master !== master) close();
      const peers = observation.peers.map(withPlainAddress);
      const named = written && !written.fresh.passed ? written.nodes : listNamed(observation);
      const watched = listWatched(member.store.node, master, peers, named);
      // What it said as the master holds for the rest of that term: the others' reports may be older than that.
      const wasMaster = !master && observation.lagging?.master && sameTerm(observation.lagging.at, at);
      if (!at || wasMaster || (watched.length === 0 && named.length === 0)) {
        close();
        return;
      }

      if (!term) {
        const opening = master ? readOpening(member, at.tag) : undefined;
        // A promotion that failed before anyone was let in has taken no write that a backup could lack.
        if (opening?.length === 0) return;
        const track = (database: DatabaseSpec, index: number): LagTracker =>
          new LagTracker(database, opening?.[index] ?? member.files.stamp(database.file), named);
        term = { at, master, trackers: member.spec.databases.map(track) };
      }
      const { trackers } = term;
      const ports = member.spec.databases.map(({ peerPort }) => peerPort);
      let read: Promise<Connection[]> | undefined;
      const connections = (): Promise<Connection[]> =>
        (read ??= member.network.listConnections([observation.address ?? member.spec.vip], ports));
      await Promise.all(
        trackers.map((tracker) => tracker.round(member, { peers, at }, watched, connections)),
      );
      const nodes = listLagging(trackers.map(({ missedRounds }) => missedRounds));
      if (!isDeepStrictEqual(nodes, named)) {
        write(member, async () => {
          member.log.info(`the members that lag behind this one: ${nodes.join(', ') || 'none'}`);
          serial = Math.max(serial, observation.lagging?.serial ?? 0) + 1;
          await member.store.writeLagging(
            { format: 1, nodes, at, master, serial },
            member.clock.after(WRITE_MILLISECONDS),
          );
          written = { nodes, fresh: member.clock.after(PATIENCE_MILLISECONDS) };
          await observeCluster(member, OBSERVE_MILLISECONDS);
        });
      }
      // Only its report tells that it follows an upstream, or another one.
      if (trackers.some(({ heard }) => heard.some((node) => nodes.includes(node))))
        observeAgain(member, () => observeCluster(member, OBSERVE_MILLISECONDS));
    },
  };
}
