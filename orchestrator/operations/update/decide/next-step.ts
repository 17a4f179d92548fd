import { findSettledMaster } from '../../../../agents/lib/protocol/arbiter';
import type { Member, Observed } from '../../../../schemas/observed';
import type { UpdateRecord } from '../../../../schemas/update-record';
import { findUpdateClaim } from '../../../core/decide/claims';
import { findMember, isRunning, isVipElsewhere } from '../../../core/decide/members';
import { DONE, type Halt, halt, wait } from '../../../core/decide/progress';
import {
  findCurrent,
  listDone,
  listLeft,
  listPresent,
  listWaiting,
} from '../../../core/update/decide/entries';
import { nextBypassStep, withdrawOverdue } from './ahead';
import { beginHandOver, continueHandOver } from './hand-over';
import { continueNode, describeState, NO_MASTER } from './node-step';
import { RAFT_RULES } from './raft-steps';
import { checkEarly, wouldConvert } from './schema-gate';
import type { Rules, Step } from './step';

export const lastBackup = (node: string): Halt =>
  halt(
    'last-backup',
    `with ${node} out, the master would have no backup in sync, and a crash would stop the service; --allow-no-backup accepts that`,
  );

/** A serving master is never converted, so one that should be must give way to another member. */
function moveSchema(cluster: Observed, record: UpdateRecord, master: Member): Step | undefined {
  const done = listDone(record);
  if (!done.includes(master.node) || !wouldConvert(record, master)) return undefined;
  const failure = master.report?.problems.find(({ code }) => code === 'conversion-failed');
  if (failure && record.handOvers > 0)
    return halt(
      'conversion-failed',
      `${master.node} could not convert, and serves the old schema: ${failure.why}`,
    );
  const possible = done.length > 1 || listWaiting(cluster, record).length === 0;
  return possible ? beginHandOver(cluster, record, master.node) : undefined;
}

/** Nothing is disturbed, and nothing is called done, unless every member is in sync and clients are served. */
function beginNext(cluster: Observed, record: UpdateRecord, turn: string | undefined): Step {
  const master = findSettledMaster(cluster);
  if (!master) return NO_MASTER;
  // A site's tooling may have stopped the member before it called the hook.
  const lagging = listPresent(cluster, record).find(
    (member) => member !== master && member.sync !== 'in-sync' && (member.node !== turn || isRunning(member)),
  );
  if (lagging)
    return withdrawOverdue(cluster, record) ?? wait('not-in-sync', describeState(cluster, lagging));
  if (isVipElsewhere(cluster, master.node)) return wait('vip-astray', `the VIP is not on ${master.node} yet`);

  const first = checkEarly(cluster, record) ?? moveSchema(cluster, record, master);
  if (first) return first;
  const node = turn ?? chooseNext(record, listWaiting(cluster, record), master.node);
  if (node === undefined) return DONE;
  const others = cluster.members.filter(
    (each) => each.node !== node && (each === master || each.sync === 'in-sync'),
  );
  const costsNothing = !cluster.members.some((each) => each.node === node && isRunning(each));
  if (others.length === 1 && !costsNothing && !record.settings.allowNoBackup) return lastBackup(node);
  if (node === master.node) return beginHandOver(cluster, record, node);
  return nextBypassStep(cluster, record, node) ?? { kind: 'keep-out', node };
}

function comesFirst(cluster: Observed, record: UpdateRecord): Step | undefined {
  if (!cluster.quorum) return wait('no-quorum', 'the cluster has no quorum');
  if (!cluster.managed) return halt('unmanaged', `Pacemaker no longer manages ${cluster.parent.id}`);
  return continueHandOver(cluster, record);
}

const PACEMAKER_RULES: Rules = { comesFirst, continueNode, beginNext };

/** `turn` is the node whose hook is asking; without one, the planner chooses. */
export function nextStep(cluster: Observed, record: UpdateRecord, turn?: string): Step {
  const rules = cluster.backend === 'raft' ? RAFT_RULES : PACEMAKER_RULES;
  const first = rules.comesFirst(cluster, record);
  if (first) return first;

  const gone = record.nodes.find(
    ({ node, state, deferred }) => state !== 'done' && !deferred && !findMember(cluster, node),
  );
  if (gone) return halt('member-gone', `${gone.node} is no longer a member`);
  const entry = findCurrent(cluster, record);
  const member = findMember(cluster, entry?.node);
  return entry && member
    ? rules.continueNode(cluster, record, entry, member)
    : rules.beginNext(cluster, record, turn);
}

/** After a first Ctrl-C: what is begun is finished, and a node whose command has not begun is put back. */
export function nextStepToStop(cluster: Observed, record: UpdateRecord, turn?: string): Step {
  const step = nextStep(cluster, record, turn);
  // Once a RAFT cluster's conversion is begun, the next safe point is the end.
  const converting = record.converting !== undefined && listLeft(record).length === 0;
  if (step.kind === 'done' || findUpdateClaim(cluster) || converting) return step;
  const entry = findCurrent(cluster, record);
  if (!entry || entry.state === 'joined') return halt('interrupted', 'interrupted');
  return entry.touched || !cluster.quorum ? step : { kind: 'put-back', node: entry.node };
}

/** The operator's order as far as it goes; then the backups, and the master last. */
export function chooseNext(record: UpdateRecord, waiting: string[], master: string): string | undefined {
  return (
    record.settings.order?.find((node) => waiting.includes(node)) ??
    waiting.find((node) => node !== master) ??
    waiting[0]
  );
}
