import { CONVERSION_SHARE } from '../../../../schemas/conversion';
import type { Problem } from '../../../../schemas/member-report';
import { DatabaseRehearsal, type Rehearsal } from '../../../../schemas/rehearsal';
import { warnOfSchemaJump } from '../../../core/decide/ovn-releases';
import { formatBytes } from '../../../core/decide/bytes';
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
  /**
   * The free room beside this node's database files, and the memory that its promote could spare. `promoted` is set
   * if the schemas are this node's own.
   */
  room?: { node: string; bytes: number; memoryBytes?: number; promoted: boolean };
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
  const why = `promote needs ${formatBytes(needed)} of memory to convert, and ${node} can spare ${formatBytes(spare)}`;
  return { code: 'memory-short', why };
}

export function judge({ resource, site, databases, promoteTimeoutMilliseconds, room }: Findings): Rehearsal {
  const identical = !databases.some(isChanged);
  // Promote converts the databases side by side, but the node may not have a processor for each.
  const milliseconds = sum(databases.map((each) => each.milliseconds));
  const conversion = Math.round(PASSES * milliseconds);
  // A compacted file and a converted one for each that changes, and a snapshot of each that does not.
  const diskBytes = identical ? 0 : sum(databases.map((each) => each.bytes * (isChanged(each) ? 2 : 1)));
  // Where memory is tight, promote converts one database at a time.
  const memoryBytes = Math.max(0, ...databases.map(({ peakBytes = 0 }) => peakBytes));
  const problems = databases.flatMap(explainBlock);
  const warnings: Problem[] = [];

  const allowed = promoteTimeoutMilliseconds * CONVERSION_SHARE;
  if (conversion * MARGIN > allowed) {
    const enough = Math.ceil((conversion * MARGIN * 1.5) / CONVERSION_SHARE / 60_000) * 60;
    const why = `the conversion needs about ${seconds(conversion)}, and promote gives it ${seconds(allowed)} of its ${seconds(promoteTimeoutMilliseconds)}; run: pcs resource update ${resource} op promote interval=0s timeout=${enough}s`;
    if (conversion > allowed) problems.push({ code: 'promote-timeout', why });
    else warnings.push({ code: 'promote-timeout-tight', why });
  }
  if (room && room.bytes < diskBytes) {
    const why = `promote needs ${formatBytes(diskBytes)} beside the database files, and ${room.node} has ${formatBytes(room.bytes)} free`;
    (room.promoted ? problems : warnings).push({ code: 'disk-short', why });
  }
  const short = room && judgeMemory(memoryBytes, room.node, room.memoryBytes ?? Infinity);
  if (short) (room.promoted ? problems : warnings).push(short);
  const jump = warnOfSchemaJump(databases);
  if (jump) warnings.push(jump);

  return {
    identical,
    losesData: databases.some(({ dropped }) => dropped.length > 0),
    pauseMilliseconds: HAND_OVER_MILLISECONDS + conversion,
    pause: estimatePause(site, identical ? 'none' : { milliseconds }),
    diskBytes,
    memoryBytes,
    promoteTimeoutMilliseconds,
    // Parsing leaves out what only the findings have.
    databases: databases.map((each) => DatabaseRehearsal.parse(each)),
    problems,
    warnings,
  };
}
