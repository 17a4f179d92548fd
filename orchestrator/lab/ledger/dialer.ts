import { JsonRpc, type NetworkEndpoint } from '../../../agents/lib/ovsdb/json-rpc';
import { Deadline } from '../../../agents/lib/system/deadline';
import { readStanding } from './standing';

// When the VIP moves, no one closes the old connection, and TCP's own back-off would pass for a pause.
const CONNECT_WITHIN = 50;
export const ANSWER_WITHIN = 500;

/** Finds a server for a client, by the rules of OVN's own clients but with none of their back-off. */
export class Dialer {
  private turn = 0;
  private highestIndex = 0;
  private readonly deposed = new WeakSet<JsonRpc>();

  constructor(
    readonly endpoints: readonly NetworkEndpoint[],
    private readonly database: string,
    private readonly leaderOnly: boolean,
  ) {}

  /** Tries each server once, beginning after the last one that it tried. */
  async dial(): Promise<JsonRpc | undefined> {
    const { endpoints, turn } = this;
    for (const endpoint of [...endpoints.slice(turn), ...endpoints.slice(0, turn)]) {
      this.turn = (this.turn + 1) % endpoints.length;
      const session = await JsonRpc.open(endpoint, Deadline.after(CONNECT_WITHIN)).catch(() => undefined);
      if (session && (await this.accepts(session).catch(() => false))) return session;
      session?.close();
    }
    return undefined;
  }

  /** Whether the server has said that it leads no more. */
  isDeposed(session: JsonRpc): boolean {
    return this.deposed.has(session);
  }

  private async accepts(session: JsonRpc): Promise<boolean> {
    if (this.endpoints.length === 1 && !this.leaderOnly) return true;
    const deadline = Deadline.after(ANSWER_WITHIN);
    if (this.leaderOnly) {
      void session.listen(() => this.deposed.add(session));
      await session.call(
        'monitor',
        ['_Server', 0, { Database: { columns: ['leader', 'connected'] } }],
        deadline,
      );
    }
    const { clustered, connected, leader, index } = await readStanding(session, this.database, deadline);
    if (!clustered || !this.leaderOnly) return connected;
    if (!connected || !leader || index < this.highestIndex) return false;
    this.highestIndex = index;
    return true;
  }
}
