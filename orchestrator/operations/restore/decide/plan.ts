import type { Database } from '../../../../agents/lib/protocol/observed';
import { decideSchemaMove } from '../../../../agents/lib/protocol/schema-move';
import type { Claim } from '../../../../schemas/claims';
import type { Floor } from '../../../../schemas/floor';
import type { Problem, SchemaId } from '../../../../schemas/member-report';
import { findMaster, isKeptOut, type Member, type Observed } from '../../../../schemas/observed';
import type { Position, PositionRecord } from '../../../../schemas/position';
import type { SchemaConsent } from '../../../../schemas/schema-consent';
import { refuseUnreadableClaims } from '../../../core/decide/claims';
import {
  describeFailedAction,
  explainDown,
  explainUnmanaged,
  findMember,
  findPromotionBlock,
  isRunning,
  isVipElsewhere,
  refuseFor,
  refuseRestoring,
  refuseStockAgent,
} from '../../../core/decide/members';
import { hasFailedStart } from '../../../core/decide/mends';
import { DONE, failed, type Progress, refuse, type Refused, waiting } from '../../../core/decide/progress';

// A restore begins a new history, and gives the floor to it. Every other copy is then foreign: whenever its member
// returns, it may not be promoted, and is set aside once the restored data has come in its place.

/** Terms go on rising, so that status and the history read on from where they were. */
export function chooseTerm({ floor, members }: Observed, restored: (Position | null)[]): number {
  const reported = members.flatMap(({ report }) => Object.values(report?.databases ?? {}));
  const positions = [...restored, ...reported.map(({ position }) => position)];
  return 1 + Math.max(floor?.term ?? 0, ...positions.map((position) => position?.term ?? 0));
}

/** The holder must be named: members that agree among themselves overrule a floor whose holders are all among them. */
export function buildFloor(old: Floor | undefined, node: string, keys: string[], at: Position): Floor {
  const positions = Object.fromEntries(keys.map((key) => [key, at]));
  return { format: 1, term: Math.max(old?.term ?? 0, at.term), positions, holders: [node] };
}

/** Why the member on `node` would not be promoted with restored files. A claim of its own is a dead restore's. */
export function refuseRestore(cluster: Observed, node: string): Refused | undefined {
  const { members, resource } = cluster;
  const refused =
    refuseStockAgent(cluster) ?? refuseUnreadableClaims(cluster) ?? refuseRestoring(cluster, node);
  if (refused) return refused;
  if (!cluster.quorum) return refuse('no-quorum', 'the cluster has no quorum');
  const own = findMember(cluster, node);
  if (!own) {
    const known = members.map((member) => member.node).join(', ');
    return refuse('not-a-member', `${node} is not a member of ${resource}: restore on one of ${known}`);
  }
  const block =
    members.map((each) => explainUnmanaged(cluster, each)).find(Boolean) ?? findPromotionBlock(cluster, own);
  if (block) return refuseFor(block);
  if (isKeptOut(cluster, node))
    return refuse(
      'kept-out',
      `an update keeps ${node} out, and may have left it half updated: restore on another node`,
    );
  const down = explainDown(cluster, own);
  const cannotStart = hasFailedStart(cluster, node) && !isRunning(own);
  const stuck = own.standby || ['offline', 'failed', 'banned'].includes(down.code) || cannotStart;
  return stuck ? refuseFor({ ...down, why: `on ${node}, ${down.why}` }) : undefined;
}

export const isClaimOf = (claim: Claim | undefined, own: Claim): boolean =>
  claim?.to === own.to && claim?.since === own.since;

/** The members that may still use their files. */
export const listUnstopped = ({ members }: Observed): Member[] =>
  members.filter(({ role, pending }) => pending !== undefined || (role !== 'stopped' && role !== 'offline'));

export interface RestoredDatabase {
  key: string;
  schema: SchemaId;
  record: PositionRecord;
  /** In milliseconds since 1970, if the file tells. */
  lastWrite?: number;
}

/** What the promotion that follows will do about schemas that are not the ones installed on `member`. */
export function predictSchemaMove(
  { node, report }: Member,
  restored: RestoredDatabase[],
  rules: { upgrade: 'on-promote' | 'manual'; consent?: SchemaConsent },
): Problem | undefined {
  const databases = restored.map(({ key, schema, record }) => ({
    key,
    live: schema,
    installed: report?.databases[key]?.installed,
    copy: { kind: 'placed', record },
  }));
  const move = decideSchemaMove({ ...rules, databases: databases as Database[] });
  if (move.kind === 'same' || (move.kind === 'stay' && move.code === 'no-installed-schema')) return undefined;
  const versions = databases
    .filter(({ live, installed }) => live.hash !== installed?.hash)
    .map(({ key, live, installed }) => `${key} ${live.version}, installed ${installed?.version ?? ''}`);
  const start = `the snapshot has other schemas than ${node} (${versions.join('; ')})`;
  return move.kind === 'convert'
    ? { code: 'converts', why: `${start}, and is converted to those as ${node} is promoted` }
    : {
        code: 'schema-skew',
        why: `${start}, and is served on its own, since ${move.why}; baton schema upgrade converts it`,
      };
}

/** Whether the restored data is served. `known` are the keys of the failures from before. */
export function judgeServing(cluster: Observed, node: string, history: string, known: string[]): Progress {
  const master = findMaster(cluster);
  const positions = Object.values(master?.report?.databases ?? {}).map(({ position }) => position);
  if (
    master?.report?.role === 'master' &&
    !master.pending &&
    positions.every((at) => at?.history === history)
  ) {
    return isVipElsewhere(cluster, master.node) ? waiting('the VIP has not started') : DONE;
  }
  if (Object.values(cluster.floor?.positions ?? {}).some((at) => at.history !== history))
    return failed('another restore has followed this one');
  const failure = cluster.failures.find((each) => each.node === node && !known.includes(each.key));
  if (failure && ['start', 'promote'].includes(failure.action)) return failed(describeFailedAction(failure));
  const unfit = cluster.members.find((member) => member.node === node && isRunning(member))?.report?.unfit;
  return { kind: 'waiting', why: `${node} has not been promoted${unfit ? `: ${unfit.why}` : ''}` };
}

/** The members that lack the restored data. Waiting helps only those that are `coming`. */
export function listBehind(cluster: Observed): (Problem & { coming: boolean })[] {
  return cluster.members
    .filter(({ role, sync }) => role !== 'master' && sync !== 'in-sync')
    .map((member) => {
      const { node, report } = member;
      if (isRunning(member)) {
        const cause = report?.problems[0]?.why;
        const why = `${node} is not in sync yet${cause === undefined ? '' : `: ${cause}`}`;
        const coming = !report?.problems.some(({ code }) => code.startsWith('disk-'));
        return { code: 'not-in-sync', why, coming };
      }
      const { code, why, mend } = explainDown(cluster, member);
      return {
        code,
        why: `${node} gets the restored data once it runs; ${why}${mend === null ? '' : `; run: ${mend}`}`,
        coming: code === 'in-transition' || (code === 'stopped' && !hasFailedStart(cluster, node)),
      };
    });
}
