import type { Local, Observed, Peer } from '../decide/observed';
import { isRunning } from '../decide/peers';
import { askPeer } from './ask-peer';
import type { Member } from './member';
import { observeLocal } from './observe-local';

const PATIENCE_MILLISECONDS = 4000;

export type Surroundings = Omit<Observed, keyof Local>;

/** What the CIB says. */
export async function readSurroundings({ store, spec, invocation, deadline }: Member): Promise<Surroundings> {
  const { floor, nodes } = await store.read(deadline);
  const own = nodes.find(({ name }) => name === store.node);
  return {
    node: store.node,
    alone: store.alone,
    upgrade: spec.upgrade,
    cloneMax: invocation.cloneMax,
    reseed: own?.reseed ?? false,
    floor,
    peers: nodes
      .filter((node) => node !== own)
      .map(({ name, eligible, report }) => ({ node: name, eligible, report })),
    published: { report: own?.report, score: own?.score, shownDegraded: own?.shownDegraded },
  };
}

/** Asks the reported master, and the other running peers only if it is not serving. */
async function askPeers(member: Member, peers: Peer[]): Promise<Peer[]> {
  const ask = (some: Peer[], which: (peer: Peer) => boolean): Promise<Peer[]> =>
    Promise.all(
      some.map(async (peer) => (which(peer) ? askPeer(member, peer, PATIENCE_MILLISECONDS) : peer)),
    );
  const first = await ask(peers, ({ report }) => report?.role === 'master');
  if (first.some(({ answer }) => answer?.kind === 'answered' && answer.isMaster)) return first;
  return ask(first, (peer) => !peer.answer && isRunning(peer));
}

/**
 * A backup's view. Positions travel from the master to the backups and then to the CIB, so they are read
 * the other way round: a backup that is in sync is then never seen behind the floor or its source.
 */
export async function observeAsBackup(member: Member): Promise<Observed> {
  const surroundings = await readSurroundings(member);
  const peers = await askPeers(member, surroundings.peers);
  return { ...surroundings, peers, ...(await observeLocal(member)) };
}

/** A master goes by its backups' reports, which tell what they hold durably. */
export async function observeAsMaster(member: Member, local: Local): Promise<Observed> {
  return { ...(await readSurroundings(member)), ...local };
}
