import { CONVERSION_SHARE } from '../../../../schemas/conversion';
import type { Problem } from '../../../../schemas/member-report';
import { DatabaseRehearsal, type Rehearsal } from '../../../../schemas/rehearsal';
import { warnOfSchemaJump } from '../../../core/decide/ovn-releases';
import { formatBytes } from '../../../core/decide/bytes';
import { LONGEST_TIMER } from '../../../core/decide/election-timer';
import { estimatePause, type Site } from '../../../core/decide/pause';

/** An allowance for a hand-over that converts nothing: demote, promote and moving the VIP. */
const HAND_OVER_MILLISECONDS = 2000;
/**
 * The rehearsed conversion reads the data once and writes it once. Promote does each twice: it compacts,
 * converts, and starts a server on the result. That measures at up to two and a half times as long.
 */
const PASSES = 2.5;
/** A node is seldom as idle at a hand-over as the processor's time makes it look. */
const MARGIN = 2;

/** How many times the rehearsal's time a clustered server takes no write, at the least and at the most. */
const STALL = [0.3, 4] as const;

export interface Finding extends DatabaseRehearsal {
  /** Why promote would keep the old file. */
  failure?: string;
  peakBytes?: number;
}

export interface Findings {
  resource: string;
  site: Site;
  databases: Finding[];
  promoteTimeoutMilliseconds: number;
  room?: Room;
}

/** The free room beside this node's database files, and the memory that a conversion there could spare. */
export interface Room {
  node: string;
  bytes: number;
  memoryBytes?: number;
  /** It is known to be a node that converts. */
  promoted: boolean;
}

const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);
const seconds = (milliseconds: number): string => `${Number((milliseconds / 1000).toFixed(1))}s`;

export const isChanged = ({ from, to }: DatabaseRehearsal): boolean => from.hash !== to.hash;

function explainBlock({ name, to, failure, blockers, blockerCount }: Finding): Problem[] {
  if (failure === undefined) return [];
  const [first] = blockers;
  const rows = blockerCount === 1 ? '1 row blocks it:' : `${blockerCount} rows block it, such as`;
  const cause = first ? `${rows} ${first.table} ${first.uuid}, where ${first.why}` : failure;
  return [{ code: 'conversion-blocked', why: `${name} cannot be converted to ${to.version}: ${cause}` }];
}

export function judgeMemory(needed: number, node: string, spare: number): Problem | undefined {
  if (spare >= needed) return undefined;
  const why = `the conversion needs ${formatBytes(needed)} of memory, and ${node} can spare ${formatBytes(spare)}`;
  return { code: 'memory-short', why };
}

/** What is found alike on both backends, given the disk that the conversion needs. */
function judgeData(
  databases: Finding[],
  diskBytes: number,
  room: Room | undefined,
): Omit<Rehearsal, 'pause' | 'pauseMilliseconds' | 'promoteTimeoutMilliseconds'> {
  // Where memory is tight, one database is converted at a time.
  const memoryBytes = Math.max(0, ...databases.map(({ peakBytes = 0 }) => peakBytes));
  const problems = databases.flatMap(explainBlock);
  const warnings: Problem[] = [];
  if (room && room.bytes < diskBytes) {
    const why = `the conversion needs ${formatBytes(diskBytes)} beside the database files, and ${room.node} has ${formatBytes(room.bytes)} free`;
    (room.promoted ? problems : warnings).push({ code: 'disk-short', why });
  }
  const short = room && judgeMemory(memoryBytes, room.node, room.memoryBytes ?? Infinity);
  if (short) (room.promoted ? problems : warnings).push(short);
  const jump = warnOfSchemaJump(databases);
  if (jump) warnings.push(jump);
  return {
    identical: !databases.some(isChanged),
    losesData: databases.some(({ dropped }) => dropped.length > 0),
    diskBytes,
    memoryBytes,
    // Parsing leaves out what only the findings have.
    databases: databases.map((each) => DatabaseRehearsal.parse(each)),
    problems,
    warnings,
  };
}

/** Each member converts in its server, one database after the other, and up to OVS 3.1 logs all the data again. */
export function judgeRaft(databases: Finding[], room: Room | undefined): Rehearsal {
  const found = judgeData(databases, sum(databases.filter(isChanged).map(({ bytes }) => bytes)), room);
  const longest = Math.max(0, ...databases.map(({ milliseconds }) => milliseconds));
  const [least, most] = [
    Math.floor((longest * STALL[0]) / 100) * 100,
    Math.ceil((longest * STALL[1]) / 100) * 100,
  ];
  if (most > LONGEST_TIMER) {
    const why = `the conversion may block a server for ${seconds(most)}, and no election timer is longer than ${seconds(LONGEST_TIMER)}`;
    found.warnings.push({ code: 'stall-too-long', why });
  }
  const pause = { leastMilliseconds: least, mostMilliseconds: most, why: 'while the leader converts' };
  return { ...found, pauseMilliseconds: most, pause, promoteTimeoutMilliseconds: 0 };
}

export function judge({ resource, site, databases, promoteTimeoutMilliseconds, room }: Findings): Rehearsal {
  const identical = !databases.some(isChanged);
  // Promote converts the databases side by side, but the node may not have a processor for each.
  const milliseconds = sum(databases.map((each) => each.milliseconds));
  const conversion = Math.round(PASSES * milliseconds);
  // A compacted file and a converted one for each that changes, and a snapshot of each that does not.
  const diskBytes = identical ? 0 : sum(databases.map((each) => each.bytes * (isChanged(each) ? 2 : 1)));
  const found = judgeData(databases, diskBytes, room);

  const allowed = promoteTimeoutMilliseconds * CONVERSION_SHARE;
  if (conversion * MARGIN > allowed) {
    const enough = Math.ceil((conversion * MARGIN * 1.5) / CONVERSION_SHARE / 60_000) * 60;
    const why = `the conversion needs about ${seconds(conversion)}, and promote gives it ${seconds(allowed)} of its ${seconds(promoteTimeoutMilliseconds)}; run: pcs resource update ${resource} op promote interval=0s timeout=${enough}s`;
    if (conversion > allowed) found.problems.push({ code: 'promote-timeout', why });
    else found.warnings.push({ code: 'promote-timeout-tight', why });
  }
  return {
    ...found,
    pauseMilliseconds: HAND_OVER_MILLISECONDS + conversion,
    pause: estimatePause(site, identical ? 'none' : { milliseconds }),
    promoteTimeoutMilliseconds,
  };
}
