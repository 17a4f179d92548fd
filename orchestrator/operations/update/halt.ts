import { messageOf } from '../../../agents/lib/system/errors';
import type { Problem } from '../../../schemas/member-report';
import { findMaster, type Observed } from '../../../schemas/observed';
import { findUpdateClaim } from '../../core/decide/claims';
import { listKeptOut } from '../../core/decide/members';
import { describeFailure, Halted } from '../../core/exit';
import { LeaseLost } from '../../core/lease';
import { describeUpdate } from '../../core/update/decide/describe';
import { amendEntry } from '../../core/update/decide/entries';
import { findRaftUpdateFindings } from '../../core/update/decide/raft-findings';
import { haltRecord } from './decide/next-record';
import { findUnverified } from './decide/node-step';
import { restoreTimers } from './raft-actions';
import type { Run } from './run';

const SETTLE_LIMIT = 30_000;

/** An update that has halted, with what it has left behind. */
export class Stopped extends Halted {
  constructor({ code, why }: Problem, remains: string[]) {
    super(code, why);
    const headline = code === 'paused' ? `paused: ${why}` : `the update stopped: ${why} [${code}]`;
    this.message = [headline, ...remains].join('\n');
  }
}

function describeService(cluster: Observed, schema: string): string {
  if (cluster.backend === 'raft')
    return cluster.quorum
      ? `Every database has a leader. ${schema}`
      : 'A database has no leader at this moment: see baton status.';
  const master = findMaster(cluster);
  return master
    ? `The master is on ${master.node}. ${schema}`
    : 'There is no master at this moment: see baton status.';
}

function describeAdditions(cluster: Observed): string[] {
  if (cluster.backend !== 'raft')
    return listKeptOut(cluster).map(
      ({ node, id }) => `${node} is kept out by the constraint ${id}, so it cannot be promoted.`,
    );
  const { problems, notes } = findRaftUpdateFindings(cluster);
  return [
    ...cluster.members.flatMap(({ node, role }) =>
      role === 'stopped' ? `The member on ${node} is stopped.` : [],
    ),
    ...[...problems, ...notes].map(({ why }) => `${why.charAt(0).toUpperCase()}${why.slice(1)}.`),
  ];
}

function describeLeftovers(cluster: Observed): string[] {
  const { nodes = [], remedy, schemaMoved } = describeUpdate(cluster) ?? {};
  const list = (done: boolean): string =>
    nodes.flatMap(({ node, state }) => ((state === 'done') === done ? node : [])).join(', ') || 'none';
  const schema = schemaMoved ? 'The schema has moved.' : 'The schema has not moved.';
  return [
    describeService(cluster, schema),
    `Done: ${list(true)}. Not finished: ${list(false)}.`,
    ...describeAdditions(cluster),
    ...(remedy ? [`Next, ${remedy.why}:`, `  $ ${remedy.command}`] : []),
  ];
}

async function withdraw(run: Run, { code, why }: Problem): Promise<void> {
  const { backend, lease } = run;
  const { cluster } = await backend.observe(lease.resource);
  // A timer that cannot be lowered now stays on record, and is told of.
  if (lease.read(cluster).timers) await restoreTimers(run, SETTLE_LIMIT).catch(() => undefined);
  if (findUpdateClaim(cluster)) await backend.endHandOver(lease.resource);
  await lease.release((latest, seen) => {
    // No later failover may act on a consent that was given for this hand-over.
    const unspent = latest.consented !== undefined && describeUpdate(seen.cluster)?.schemaMoved === false;
    const record = { ...haltRecord(latest, code, why), consented: unspent ? undefined : latest.consented };
    const changes = unspent ? backend.allowConversion(seen, undefined) : [];
    const suspect = code === 'interrupted' ? undefined : findUnverified(seen.cluster, record);
    if (suspect === undefined) return { record, changes };
    return {
      record: amendEntry(record, suspect, { state: 'running' }),
      changes: [...changes, ...backend.takeOut(seen, suspect)],
    };
  }, SETTLE_LIMIT);
}

/** Leaves the cluster safe and the record true after a halt. It prints nothing: the terminal may be what was lost. */
export async function haltSafely(run: Run, error: unknown): Promise<Stopped> {
  const { backend, lease, journal } = run;
  const reason = describeFailure(error);
  let remains: string[];
  try {
    await withdraw(run, reason);
    remains = describeLeftovers((await backend.observe(lease.resource)).cluster);
  } catch (failure) {
    const advice = 'Run baton status on a node that has quorum.';
    remains = [
      failure instanceof LeaseLost ? advice : `That could not be recorded (${messageOf(failure)}). ${advice}`,
    ];
  }
  lease.drop();
  journal.record(reason.code === 'paused' ? 'paused' : 'halt', reason.why, { code: reason.code, remains });
  if (journal.folder === undefined) return new Stopped(reason, remains);
  return new Stopped(reason, [...remains, `The logs are in ${journal.locate()}`]);
}
