import type { MemberSpec } from '../../lib/protocol/spec';
import type { Deadline } from '../../lib/system/deadline';
import { messageOf } from '../../lib/system/errors';
import type { Store } from '../ports/ports';
import { reportStopped } from '../rules/report';
import { UNFIT_SCORE } from '../rules/score';
import { keepRecords } from './files/own-records';
import { type Host, seizeLock } from './member';
import { raiseOwedFloor } from './steps/owed-floor';

const COURTESY_MILLISECONDS = 3000;

type OpenStore = (deadline: Deadline) => Promise<Store>;

const warn =
  ({ log }: Host, what: string) =>
  (error: unknown): void =>
    log.warn(`${what}: ${messageOf(error)}`);

async function withdraw(host: Host, spec: MemberSpec | undefined, openStore: OpenStore): Promise<void> {
  const soon = host.deadline.within(COURTESY_MILLISECONDS);
  const store = await openStore(soon);
  await raiseOwedFloor({ ...host, deadline: soon.within(soon.left / 2) }, store).catch(
    warn(host, 'cannot raise the floor'),
  );
  // `pcs resource move` overrides a missing score, and would plan a promote before start has judged the copy.
  const [{ nodes, records, configured }] = await Promise.all([
    store.read(soon),
    store.writeScore(UNFIT_SCORE, soon).catch(warn(host, 'cannot withdraw the score')),
  ]);
  await store.writeReport(reportStopped(nodes.find(({ name }) => name === store.node)?.report), soon);
  // The watcher may not have seen the last demote's floor.
  if (spec && configured) keepRecords({ ...host, spec }, records);
}

/** A failed stop gets the node fenced, so only a process that will not end fails it. */
export async function stop(host: Host, spec: MemberSpec | undefined, openStore: OpenStore): Promise<void> {
  const { processes, files, deadline } = host;
  const wasRunning = processes.list().length > 0;
  if (wasRunning) {
    await seizeLock(host, deadline.within(2 * COURTESY_MILLISECONDS)).catch(
      warn(host, 'stopping without the lock'),
    );
    // First whatever could start a server again.
    await processes.killWatcher(deadline);
    await processes.end(processes.list(), deadline);
    try {
      for (const { file } of spec?.databases ?? []) files.flush(file);
    } catch (error) {
      warn(host, 'cannot flush the databases')(error);
    }
  }
  try {
    processes.dropKeys();
  } catch (error) {
    warn(host, 'cannot delete the copies of the keys')(error);
  }
  await withdraw(host, spec, openStore).catch(warn(host, 'cannot tell the cluster'));
}
