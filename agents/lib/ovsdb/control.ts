import type { Deadline } from '../system/deadline';
import { type JsonRpc, withSession } from './json-rpc';
import { hasSections, parseSyncStatus, type SyncStatus } from './sync-status';

/** A server that follows a socket which does not exist is read-only and keeps its data. */
export const NOWHERE = 'unix:/dev/null/baton-parked';

/** The commands of one ovsdb-server's control socket. */
export class Control {
  constructor(
    private readonly session: JsonRpc,
    private readonly deadline: Deadline,
  ) {}

  private async ask(command: string, ...words: string[]): Promise<string> {
    const answer = await this.session.call(command, words, this.deadline);
    if (typeof answer !== 'string')
      throw new Error(`${this.session.name} gave an unknown answer to ${command}`);
    return answer;
  }

  version(): Promise<string> {
    return this.ask('version');
  }

  async syncStatus(database: string): Promise<SyncStatus> {
    return parseSyncStatus(await this.ask('ovsdb-server/sync-status'), database);
  }

  async remotes(): Promise<string[]> {
    return (await this.ask('ovsdb-server/list-remotes')).split('\n').filter(Boolean);
  }

  /** Closing a remote drops its sessions before the server reads another request from them. */
  async setRemotes(remotes: string[], open: boolean): Promise<void> {
    const now = await this.remotes();
    for (const remote of remotes.filter((each) => now.includes(each) !== open)) {
      await this.ask(open ? 'ovsdb-server/add-remote' : 'ovsdb-server/remove-remote', remote);
    }
  }

  /** Makes the server read-only. It wipes its database as soon as `target` answers. */
  async follow(target: string, probeMilliseconds: number): Promise<void> {
    // From OVS 3.3 on, a backup stays on its old source when told to connect, and crashes (3.3 to 3.7 at least)
    // when moved in place, if a database excludes several tables. So it is disconnected first, which makes it
    // writable: it takes one write's commands before it turns to any client, and none after a failed answer.
    const mustLeave = hasSections(await this.ask('ovsdb-server/sync-status'));
    const commands = [
      ['set-active-ovsdb-server', target],
      ...(mustLeave ? [['disconnect-active-ovsdb-server']] : []),
      ['connect-active-ovsdb-server'],
      ['set-active-ovsdb-server-probe-interval', String(probeMilliseconds)],
    ];
    await this.session.callTogether(
      commands.map(([command = '', ...words]) => [`ovsdb-server/${command}`, words]),
      this.deadline,
    );
  }

  async makeWritable(): Promise<void> {
    await this.ask('ovsdb-server/disconnect-active-ovsdb-server');
  }

  async compact(database: string): Promise<void> {
    await this.ask('ovsdb-server/compact', database);
  }
}

export function withControl<T>(
  socket: string,
  deadline: Deadline,
  use: (control: Control) => Promise<T>,
): Promise<T> {
  return withSession({ path: socket }, deadline, (session) => use(new Control(session, deadline)));
}
