import { ALL_DIED, judgeHealth } from '../../../lib/protocol/health';
import { messageOf } from '../../../lib/system/errors';
import { UNFIT_SCORE } from '../../rules/score';
import { findCompanionSocket } from '../daemons/companion';
import { flushAtOnce, noteEvent } from '../history/events';
import { type Member, whileLocked } from '../member';
import { observeLocal } from '../observe/local';
import { seemsMaster } from '../observe/cluster';

/** A process closes its sockets a moment before it is gone. */
const DYING_MILLISECONDS = 50;

async function lacksDaemon(member: Member): Promise<boolean> {
  const { spec, processes } = member;
  const lacksServer = spec.databases.some(({ key, pidfile }) => processes.find(key, pidfile) === undefined);
  return lacksServer || (!!spec.companion && !findCompanionSocket(member) && (await seemsMaster(member)));
}

/** A hand-over has ended by then, and the monitor after it has failed. */
const HAND_OVER_MILLISECONDS = 3000;

interface Death {
  why: string;
  /** Set for a master that has lost one of its servers. Its demote succeeds, and its next monitor fails. */
  canHandOver?: boolean;
}

/** Whatever ends a daemon on purpose holds the lock until the member is whole again, or has killed this process. */
async function explainDeath(member: Member): Promise<Death | undefined> {
  if (!(await member.deadline.within(DYING_MILLISECONDS).until(() => lacksDaemon(member)))) return undefined;
  return whileLocked(member, member.deadline, async () => {
    if (!(await lacksDaemon(member))) return undefined;
    const local = await observeLocal(member);
    const health = judgeHealth(local);
    if (health.state === 'stopped') return { why: ALL_DIED };
    const canHandOver = local.down.length > 0 && local.databases.some(({ note }) => note);
    return health.state === 'failed' ? { why: health.why, canHandOver } : undefined;
  });
}

async function reportDeath(member: Member, { why, canHandOver }: Death): Promise<void> {
  const { store, deadline } = member;
  if (!(await store.isManaged(deadline))) {
    member.log.warn(`${why}, and Pacemaker does not manage this member now`);
    return;
  }
  // Rule 8: after a failure, Pacemaker would restart this member before it promoted another.
  const scoring = canHandOver && store.writeScore(UNFIT_SCORE, deadline).catch(() => undefined);
  noteEvent(member, { who: 'agent', what: 'failure', why, result: 'reported to Pacemaker' });
  if (scoring) {
    // The recovery ends this process.
    await member.clock.sleep(HAND_OVER_MILLISECONDS);
    if (!(await lacksDaemon(member))) return;
  }
  // Pacemaker gives this failure no reason of the agent's, so the history does.
  await flushAtOnce(member);
  await store.reportFailure(deadline);
}

/**
 * Tells Pacemaker of a dead daemon at once, not at the next monitor. It holds a connection to each, which ends when
 * that does. The function that it gives connects to those that have started since.
 */
export function watchDaemons(member: () => Member): () => void {
  const held = new Set<string>();
  // One report is enough until a daemon has been started again: the demote that follows ends northd too.
  let reported = false;
  let turn = Promise.resolve();
  const look = async (): Promise<void> => {
    const death = reported ? undefined : await explainDeath(member());
    if (!death) return;
    reported = true;
    await reportDeath(member(), death);
  };
  const report = (): void => {
    turn = turn
      .then(look)
      .catch((error: unknown) => member().log.warn(`cannot report a dead daemon: ${messageOf(error)}`));
  };
  const hold = (path: string): void => {
    held.add(path);
    const onClose = (wasOpen: boolean): void => {
      held.delete(path);
      if (wasOpen) report();
    };
    member().processes.holdSocket(path, onClose, () => (reported = false));
  };
  return () => {
    const sockets = member().spec.databases.map(({ controlSocket }) => controlSocket);
    for (const path of [...sockets, findCompanionSocket(member())]) if (path && !held.has(path)) hold(path);
  };
}
