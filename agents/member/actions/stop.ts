import { messageOf } from '../../lib/system/errors';
import { flush } from '../../lib/system/files';
import type { ActionContext } from '../../ocf/agent';
import { killBackground } from '../../ocf/background';
import { dropKeys } from './server-keys';
import { openStore } from '../ports/store';
import { endProcesses, findDaemons } from '../../lib/system/daemons';
import { reportStopped } from '../rules/report';
import { UNFIT_SCORE } from '../rules/score';
import type { MemberSpec } from '../../lib/protocol/spec';
import { keepRecords } from './own-records';
import { takeCharge } from './take-charge';

const COURTESY_MILLISECONDS = 3000;

async function withdraw(
  { invocation, deadline }: ActionContext,
  spec: MemberSpec | undefined,
): Promise<void> {
  const soon = deadline.within(COURTESY_MILLISECONDS);
  const store = await openStore(invocation, soon);
  // `pcs resource move` overrides a missing score, and would plan a promote before start has judged the copy.
  const [{ nodes, records, configured }] = await Promise.all([
    store.read(soon),
    store.writeScore(UNFIT_SCORE, soon),
  ]);
  await store.writeReport(reportStopped(nodes.find(({ name }) => name === store.node)?.report), soon);
  // The watcher may not have seen the last demote's floor.
  if (spec && configured) keepRecords({ invocation, spec }, records);
}

/** A failed stop gets the node fenced, so only a process that will not end fails it. */
export async function stop(context: ActionContext, spec: MemberSpec | undefined): Promise<void> {
  const { invocation, deadline, log } = context;
  const warn = (what: string) => (error: unknown) => log.warn(`${what}: ${messageOf(error)}`);
  const wasRunning = findDaemons(invocation.resource).length > 0;
  if (wasRunning) {
    await takeCharge(context, deadline.within(2 * COURTESY_MILLISECONDS)).catch(
      warn('stopping without the lock'),
    );
    // First whatever could start a server again.
    await killBackground(context);
    await endProcesses(findDaemons(invocation.resource), deadline);
    try {
      for (const { file } of spec?.databases ?? []) flush(file);
    } catch (error) {
      warn('cannot flush the databases')(error);
    }
  }
  try {
    dropKeys(context);
  } catch (error) {
    warn('cannot delete the copies of the keys')(error);
  }
  await withdraw(context, spec).catch(warn('cannot tell the cluster'));
}
