import { flush } from '../../lib/system/files';
import { type Member, whileLocked } from '../../member/actions/member';
import { observeLocal } from '../../member/actions/observe/local';
import { judgeHealth } from '../../lib/protocol/health';
import { killWatcher } from '../../ocf/watcher';
import { endProcesses, findDaemons } from '../../lib/system/daemons';

/** Ends the member if it is a healthy backup, and says whether it did. The cluster is not told: a start follows. */
export async function stopBackup(member: Member): Promise<boolean> {
  await killWatcher(member);
  return whileLocked(member, member.deadline, async () => {
    const local = await observeLocal(member);
    if (judgeHealth(local).state !== 'backup' || local.databases.some(({ fileLost }) => fileLost))
      return false;
    await endProcesses(findDaemons(member.invocation.resource), member.deadline);
    for (const { file } of member.spec.databases) flush(file);
    return true;
  });
}
