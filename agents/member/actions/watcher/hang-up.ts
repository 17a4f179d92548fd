import type { ClientList } from '../../../../schemas/master-note';
import type { Deadline } from '../../../lib/system/deadline';
import { messageOf } from '../../../lib/system/errors';
import { noteEvent } from '../history/events';
import type { Member } from '../member';
import { publishClients, readClientList } from './client-list';
import { type Check, oneAtATime } from './checks';

// Rule 3. The old master's goodbye never arrives, and a client that only listens would wait for it. One stray
// acknowledgement from the VIP draws an answer, which this kernel resets. A live connection ignores it.

/**
 * A client answers at most twice a second, and only once it has heard of the VIP's move. An IPv6 address cannot even
 * be used for its first second or two.
 */
const TRIES = 10;
const PAUSE_MILLISECONDS = 550;
const TOOL_MILLISECONDS = 5000;

/** Clients have left by then, or a writer of the whole note has put an older list back. */
const RECHECK_MILLISECONDS = 5000;

/** If this node was the last master too, its kernel would answer for the old connections, and say goodbye ever more rarely. */
async function dropOwnLeftovers({ spec, log, network, clock }: Member, clients: ClientList): Promise<void> {
  const ports = Object.keys(clients).filter((port) => clients[port]?.length);
  if (ports.length === 0) return;
  await network
    .dropClosing(spec.vip, ports, clock.after(TOOL_MILLISECONDS))
    .catch((error: unknown) => log.info(`cannot drop this node's old connections: ${messageOf(error)}`));
}

/** On the master: hangs up the last master's clients once it has the VIP, and lists its own for the next. */
export function hangUpOldClients(): Check {
  const publish = oneAtATime('list the clients for the backups');
  let term: { tag: string; inherited: ClientList } | undefined;
  let published: { accepted: number; fresh: Deadline } | undefined;

  async function hangUp(member: Member, own: NonNullable<typeof term>): Promise<void> {
    try {
      await dropOwnLeftovers(member, own.inherited);
      for (let left = TRIES; left > 0; left--) {
        if (term !== own) return;
        await member.network
          .tickle(member.spec.vip, own.inherited, member.clock.after(TOOL_MILLISECONDS))
          .catch((error: unknown) => {
            if (left === 1) throw error;
          });
        await member.clock.sleep(PAUSE_MILLISECONDS);
      }
    } catch (error) {
      const result = `failed, so they notice only by their own probes: ${messageOf(error)}`;
      noteEvent(member, { who: 'agent', what: 'hang-up', why: "the last master's clients are deaf", result });
    }
    own.inherited = {};
  }

  return {
    round({ member, observation: { master, at } }) {
      if (!master || !at) term = published = undefined;
      if (!master || !at) return;
      if (term?.tag !== at.tag) {
        if (!member.network.isOwnAddress(member.spec.vip)) return;
        published = undefined;
        void hangUp(member, (term = { tag: at.tag, inherited: readClientList(member) }));
      }
      const accepted = member.network.countAccepted();
      if (published?.accepted === accepted && !published.fresh.passed) return;
      // Should this master fall before it has hung them up, the next one does.
      const { inherited } = term;
      publish(member, async () => {
        await publishClients(member, inherited);
        published = { accepted, fresh: member.clock.after(RECHECK_MILLISECONDS) };
      });
    },
  };
}
