import type { ReleaseRange } from '../../../core/decide/ovn-releases';

// The chassis as the Southbound shows them. Each has written its own name and host name, so neither is trusted.

/** A chassis's `Chassis_Private` row. */
export interface Report {
  uuid: string;
  /** The last request that it has answered, or 0. */
  nbCfg: number;
  /** When it did, by its own clock, in milliseconds since 1970; or 0. */
  time: number;
}

export interface Chassis extends ReleaseRange {
  name: string;
  /** Of its `Chassis` row. A report may outlast that. */
  uuid?: string;
  hostname?: string;
  /** It belongs to another availability zone. */
  remote: boolean;
  /** Absent for what is no ovn-controller, such as a hardware switch. */
  report?: Report;
}

export interface Fleet {
  /** By name. */
  chassis: Chassis[];
  /** The last request that northd has passed on. */
  nbCfg: number;
  /** When it did, in milliseconds since 1970. Absent where the Northbound does not tell. */
  requested?: number;
  /** northd's internal version. */
  northd?: string;
  /** Why no chassis reports, if none can. */
  silenced?: string;
}

/** An ovn-controller of this zone, as far as its rows show. */
export const isController = ({ uuid, remote, report, atLeast }: Chassis): boolean =>
  uuid !== undefined && !remote && (report !== undefined || atLeast !== undefined);

/** Whether an operator's word names it: by name or host name, in full or up to a last `*`. */
export function isNamed(
  { name, hostname }: Pick<Chassis, 'name' | 'hostname'>,
  words: string[] = [],
): boolean {
  return words.some((word) =>
    [name, hostname].some((own) => (word.endsWith('*') ? own?.startsWith(word.slice(0, -1)) : own === word)),
  );
}

export const byText = (a: string, b: string): number => (a < b ? -1 : Number(a > b));
