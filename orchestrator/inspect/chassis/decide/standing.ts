import type { ChassisCounts, ChassisState } from '../../../../schemas/chassis';
import type { Chassis, Fleet } from './fleet';

// Whether a chassis follows. The databases keep the time of the last request only, and of each chassis's last answer.

/** A chassis that has had a request for this long, in milliseconds, and has not answered, is frozen. */
export const GRACE = 30_000;
/** Where the rows cannot show how long it has had one, it is watched for this long. */
export const WATCH = 5000;

/** `doubtful` is behind, and frozen unless it answers while it is watched. */
export type Standing = Exclude<ChassisState, 'gone'> | 'doubtful';

/** `watched` is how long this process has seen it behind with the same answer, in milliseconds. */
export function judgeStanding(fleet: Fleet, { remote, report }: Chassis, now: number, watched = 0): Standing {
  const { nbCfg, requested = now, silenced } = fleet;
  if (!report || remote || silenced !== undefined || nbCfg === 0 || report.nbCfg > nbCfg) return 'unknown';
  if (report.nbCfg === nbCfg) return 'caught-up';
  if (watched >= GRACE) return 'frozen';
  if (Math.abs(now - report.time) < GRACE) return 'behind';

  const [age, missed] = [now - requested, nbCfg - report.nbCfg];
  // One that has never answered may have registered a moment ago, long after the request.
  const waited = report.nbCfg === 0 ? watched : Math.max(watched, age);
  if (waited >= GRACE) return 'frozen';
  // A client that asks all the time keeps the last request young.
  if (missed < 2 && age < GRACE) return 'behind';
  return waited >= WATCH ? 'frozen' : 'doubtful';
}

export function countStates(states: ChassisState[]): ChassisCounts {
  const counts = { 'caught-up': 0, behind: 0, frozen: 0, gone: 0, unknown: 0 };
  for (const state of states) counts[state]++;
  return counts;
}

export interface Connections {
  /** The addresses that are connected to the Southbound. */
  clients: Set<string>;
  /** The central nodes' own. */
  central: string[];
  /** The addresses of some chassis that follow. */
  followers: string[][];
}

/**
 * Whether a chassis with these addresses is connected. A pinned one stays so. A relay, a proxy or a second network hides
 * a chassis's address, so its absence counts only where those that follow are seen, or no one outside is.
 */
export function judgeConnected(addresses: string[], connections: Connections): boolean | undefined {
  const { clients, central, followers } = connections;
  const isSeen = (own: string[]): boolean => own.some((address) => clients.has(address));
  // The central nodes have connections of their own.
  if (addresses.length === 0 || addresses.some((address) => central.includes(address))) return undefined;
  if (isSeen(addresses)) return true;
  const wouldShow =
    followers.length > 0 ? followers.every(isSeen) : [...clients].every((client) => central.includes(client));
  return wouldShow ? false : undefined;
}
