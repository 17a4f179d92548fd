import type { Observed } from '../../../../schemas/observed';
import { RECORD_PREFIX } from '../../../../schemas/raft';
import type { Finding } from '../../../../schemas/status';
import { updateKey } from '../../../../schemas/update-record';
import type { UpdateStatus } from '../../../../schemas/update-status';
import { UPDATE_KEY } from '../../../backends/raft/decide/describe-cluster';
import { joinWords } from '../../../core/decide/shell-words';
import { deleteRecord, finding } from './finding';

function explain({ raft }: Observed, { state, halted, remedy }: UpdateStatus): Finding {
  const what = {
    running: 'an update is running',
    'between-hooks': 'an update waits for its next hook',
    paused: `an update is paused before the ${raft ? 'last member' : 'hand-over'}`,
    stopped: halted
      ? `an update has stopped: ${halted.why.replace(/\.$/, '')}`
      : 'an update has lost whatever ran it',
    pending: 'an update has left a member pending',
    finished: 'the update is finished',
  }[state];
  const why = remedy ? `${what}. Next, ${remedy.why}` : what;
  return finding(`update-${state}`, why, remedy?.command);
}

export function findUpdateProblems(cluster: Observed, update: UpdateStatus | null): Finding[] {
  if (cluster.updateUnreadable) {
    const key = cluster.raft ? RECORD_PREFIX + UPDATE_KEY : updateKey(cluster.resource);
    const why = `this version of Baton cannot read the record ${key}. If no later Baton wrote it, delete it`;
    const remove = ['ovn-nbctl', '--no-leader-only', 'remove', 'NB_Global', '.', 'external_ids', `"${key}"`];
    return [finding('unreadable-record', why, cluster.raft ? joinWords(remove) : deleteRecord(key))];
  }
  return update?.state === 'stopped' || update?.state === 'pending' ? [explain(cluster, update)] : [];
}

export function findUpdateNotes(cluster: Observed, update: UpdateStatus | null): Finding[] {
  return update && ['running', 'between-hooks', 'paused'].includes(update.state)
    ? [explain(cluster, update)]
    : [];
}
