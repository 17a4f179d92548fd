import { lookup } from 'node:dns/promises';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, messageOf } from '../../errors';
import { isCutOff } from '../decide/cut-off';
import { recallSurvey } from './last-survey';
import type { Member } from './member';
import { endShutOut, isShutOut, shutClientsOut } from './shut-out';

// Rule 9: a cut-off master takes few writes. It knocks at the other nodes' client port, on which no backup listens,
// so that their kernels answer however loaded they are. Silence is counted in knocks and not in time, so that
// this process's own delays count for nothing.

const KNOCK_MILLISECONDS = 200;
/** After so many unanswered knocks Corosync is asked, and without its word the clients are shut out. */
const MISSED = { doubt: 2, shut: 4 };
const CONFIRM_MILLISECONDS = 10_000;

function knock(host: string, port: number, onAnswer: () => void): void {
  const socket = connect({ host, port, timeout: MISSED.shut * KNOCK_MILLISECONDS }, () => {
    onAnswer();
    socket.destroy();
  });
  socket.on('timeout', () => socket.destroy());
  socket.on('error', (error) => (codeOf(error) === 'ECONNREFUSED' ? onAnswer() : undefined));
}

const resolveName = (node: string): Promise<string | undefined> =>
  lookup(node).then(
    ({ address }) => address,
    () => undefined,
  );

async function isStillMaster({ store, deadline }: Member): Promise<boolean> {
  const soon = deadline.within(CONFIRM_MILLISECONDS);
  // Twice: the first may be let through by a new ring, of whose lost quorum Pacemaker has yet to hear.
  await store.confirmQuorum(soon);
  await store.confirmQuorum(soon);
  const { nodes } = await store.read(soon);
  return nodes.every(({ name, report }) => name === store.node || report?.role !== 'master');
}

/** Runs for as long as the watcher does. `wake` has that open the listeners again, under the lock. */
export async function guardQuorum(
  member: () => Member,
  isInCharge: () => boolean,
  wake: () => void,
): Promise<void> {
  /** By node: the knocks since its last answer. One that never answers, as behind a firewall, is not judged. */
  const missed = new Map<string, number>();
  /** Of nodes that have reported none. Each name is looked up once, since a resolver may hang with the network. */
  const addresses = new Map<string, Promise<string | undefined>>();
  let confirming: Promise<void> | undefined;

  async function confirm(): Promise<void> {
    if (!(await isStillMaster(member()).catch(() => false))) return sleep(2 * KNOCK_MILLISECONDS);
    for (const [node, count] of missed) if (count >= MISSED.doubt) missed.delete(node);
    if (!isShutOut(member())) return;
    member().log.info('this is still the master, and has quorum: letting clients in');
    endShutOut(member());
    wake();
  }

  function listen(now: Member): void {
    const { master, peers } = recallSurvey(now);
    if (!master || peers.length < 2) {
      missed.clear();
      return;
    }
    const isSilent = (node: string, knocks: number): boolean => (missed.get(node) ?? 0) >= knocks;
    const isCutOffFor = (knocks: number): boolean =>
      isCutOff(peers.map(({ node, votes = false }) => ({ votes, silent: isSilent(node, knocks) })));

    if (isCutOffFor(MISSED.shut) && !isShutOut(now)) {
      const silent = peers.flatMap(({ node }) => (isSilent(node, MISSED.shut) ? node : []));
      shutClientsOut(now, silent).catch(complain);
    }
    if (isCutOffFor(MISSED.doubt) || isShutOut(now))
      confirming ??= confirm()
        .catch(complain)
        .finally(() => (confirming = undefined));
    for (const { node, report } of peers.filter(({ votes }) => votes)) {
      const count = missed.get(node);
      if (count !== undefined) missed.set(node, count + 1);
      if (report?.address !== undefined) addresses.set(node, Promise.resolve(report.address));
      else if (!addresses.has(node)) addresses.set(node, resolveName(node));
      void addresses.get(node)?.then((host) => {
        if (host !== undefined)
          knock(host, now.spec.databases[0]?.clientPort ?? 0, () => missed.set(node, 0));
      });
    }
  }

  const complain = (error: unknown): void =>
    member().log.warn(`cannot guard against a partition: ${messageOf(error)}`);
  while (isInCharge()) {
    await sleep(KNOCK_MILLISECONDS);
    try {
      listen(member());
    } catch (error) {
      complain(error);
    }
  }
}
