import { ALL_DIED, judgeHealth } from '../../../lib/protocol/health';
import { messageOf } from '../../../lib/system/errors';
import { findCompanionSocket } from '../daemons/companion';
import { recordAtOnce } from '../history/events';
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

/** Whatever ends a daemon on purpose holds the lock until the member is whole again, or has killed this process. */
async function explainDeath(member: Member): Promise<string | undefined> {
  if (
    !(await member.deadline.within(DYING_MILLISECONDS).until(() => lacksDaemon(member), DYING_MILLISECONDS))
  )
    return undefined;
  return whileLocked(member, member.deadline, async () => {
    if (!(await lacksDaemon(member))) return undefined;
    const health = judgeHealth(await observeLocal(member));
    if (health.state === 'stopped') return ALL_DIED;
    return health.state === 'failed' ? health.why : undefined;
  });
}

async function reportDeath(member: Member, why: string): Promise<void> {
  if (!(await member.store.isManaged(member.deadline))) {
    member.log.warn(`${why}, and Pacemaker does not manage this member now`);
    return;
  }
  // Pacemaker gives this failure no reason of the agent's, so the history does.
  await recordAtOnce(member, { who: 'agent', what: 'failure', why, result: 'reported to Pacemaker' });
  await member.store.reportFailure(member.deadline);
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
    const why = reported ? undefined : await explainDeath(member());
    if (why === undefined) return;
    reported = true;
    await reportDeath(member(), why);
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
