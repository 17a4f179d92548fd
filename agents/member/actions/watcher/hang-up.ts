import type { ClientList } from '../../../../schemas/master-note';
import type { DatabaseSpec } from '../../../lib/protocol/spec';
import type { Deadline } from '../../../lib/system/deadline';
import { messageOf } from '../../../lib/system/errors';
import { orderClients, paceReturn, RETURN_MILLISECONDS } from '../../rules/return-pace';
import { control } from '../daemons/servers';
import { noteEvent } from '../history/events';
import { forDatabases, type Member } from '../member';
import { publishClients, readClientList } from './client-list';
import { oneAtATime, type Round } from './checks';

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

/** A client's answer is lost until it has heard of the VIP's move, which its agent announces just after adding it. */
const ANNOUNCE_MILLISECONDS = 30;
const ASK_MILLISECONDS = 25;
/** Clients that are hung up any sooner would only queue behind a server that is still silent. */
const SILENCE_MILLISECONDS = 10_000;

/** One master's hanging up of the last one's clients. */
class HangUp {
  isCancelled = false;
  /** The batches that have been hung up once, with the tries that each has left. */
  private batches: { port: number; ends: string[]; left: number }[] = [];
  private isPacing = true;

  constructor(
    private readonly member: Member,
    private readonly clients: ClientList,
  ) {}

  async run(): Promise<void> {
    const { member } = this;
    await Promise.all([dropOwnLeftovers(member, this.clients), member.clock.sleep(ANNOUNCE_MILLISECONDS)]);
    const pacing = forDatabases(member, 'all', (database) => this.pace(database));
    await Promise.all([pacing.finally(() => (this.isPacing = false)), this.repeat()]);
  }

  private tickle(clients: ClientList): Promise<void> {
    const { network, spec, clock } = this.member;
    return network.tickle(spec.vip, clients, clock.after(TOOL_MILLISECONDS));
  }

  private async begin(port: number, ends: string[], left = TRIES - 1): Promise<void> {
    try {
      await this.tickle({ [port]: ends });
      this.batches.push({ port, ends, left: TRIES - 1 });
    } catch (error) {
      if (left === 0) throw error;
      await this.member.clock.sleep(PAUSE_MILLISECONDS);
      if (!this.isCancelled) await this.begin(port, ends, left - 1);
    }
  }

  private async repeat(): Promise<void> {
    while (!this.isCancelled && (this.isPacing || this.batches.length > 0)) {
      const due: ClientList = {};
      for (const batch of this.batches) {
        due[batch.port] = [...(due[batch.port] ?? []), ...batch.ends];
        batch.left--;
      }
      this.batches = this.batches.filter(({ left }) => left > 0);
      // Each has been tried once with success.
      await this.tickle(due).catch(() => undefined);
      await this.member.clock.sleep(PAUSE_MILLISECONDS);
    }
  }

  /** For how long the server kept one question waiting. */
  private async timeAnswer(database: DatabaseSpec): Promise<number> {
    const { clock } = this.member;
    const [asked, deadline] = [clock.uptime(), clock.after(SILENCE_MILLISECONDS)];
    await control({ ...this.member, deadline }, database, (server) => server.version()).catch(
      () => undefined,
    );
    return clock.uptime() - asked;
  }

  private async pace(database: DatabaseSpec): Promise<void> {
    const { clock, files } = this.member;
    const ends = orderClients(this.clients[database.clientPort] ?? []);
    const bytes = files.statIfThere(database.file)?.size ?? 0;
    const hungUp: number[] = [];
    let [busyMilliseconds, due] = [0, clock.uptime()];
    while (!this.isCancelled && hungUp.length < ends.length) {
      const now = clock.uptime();
      const { count, leastMilliseconds, mostMilliseconds, idleMilliseconds } = paceReturn({
        bytes,
        clients: ends.length,
        returned: hungUp.filter((time) => now - time > RETURN_MILLISECONDS).length,
        busyMilliseconds,
        lateMilliseconds: now - due,
      });
      due = now + leastMilliseconds;
      const batch = ends.slice(hungUp.length, hungUp.length + count);
      await this.begin(database.clientPort, batch);
      hungUp.push(...batch.map(() => clock.uptime()));
      while (hungUp.length < ends.length) {
        const waited = await this.timeAnswer(database);
        busyMilliseconds += waited;
        const isIdle = waited < idleMilliseconds;
        if (clock.uptime() >= (isIdle ? due : now + mostMilliseconds)) break;
        if (isIdle) await clock.sleep(Math.min(ASK_MILLISECONDS, due - clock.uptime()));
      }
    }
  }
}

/** On the master: hangs up the last master's clients once it has the VIP, and lists its own for the next. */
export function hangUpOldClients(): { round: (round: Round) => void } {
  const publish = oneAtATime('list the clients for the backups');
  let term: { tag: string; inherited: ClientList; hangUp: HangUp } | undefined;
  let published: { accepted: number; fresh: Deadline } | undefined;

  function endTerm(): void {
    if (term) term.hangUp.isCancelled = true;
    term = published = undefined;
  }

  function beginTerm(member: Member, tag: string): NonNullable<typeof term> {
    const inherited = readClientList(member);
    const own = { tag, inherited, hangUp: new HangUp(member, inherited) };
    void own.hangUp
      .run()
      .catch((error: unknown) => {
        const result = `failed, so they notice only by their own probes: ${messageOf(error)}`;
        noteEvent(member, {
          who: 'agent',
          what: 'hang-up',
          why: "the last master's clients are deaf",
          result,
        });
      })
      .finally(() => (own.inherited = {}));
    return own;
  }

  return {
    round({ member, observation: { master, at } }) {
      if (!master || term?.tag !== at?.tag) endTerm();
      if (!master || !at || (!term && !member.network.isOwnAddress(member.spec.vip))) return;
      term ??= beginTerm(member, at.tag);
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
