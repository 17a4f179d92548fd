import type { Cib } from '../../../agents/lib/cib/cib';
import { listResourceHistories } from '../../../agents/lib/cib/status';
import { ALL_DIED } from '../../../agents/lib/protocol/health';
import { historyKey } from '../../../schemas/names';
import type { FailedAction } from '../../../schemas/observed';
import { valueOf } from '../../../schemas/record';
import { readHistory } from './history/read';

/** An event from longer before a failure tells of an earlier one. Both times are by the same node's clock. */
const REPORT_MILLISECONDS = 30_000;

const UNEXPLAINED = 'a daemon died, or someone ran crm_resource --fail';

/** The end of the second in which Pacemaker last took a report of failure. */
function findReportTime(cib: Cib, resource: string, node: string): number {
  const seconds = listResourceHistories(cib)
    .filter((history) => history.node === node)
    .flatMap(({ results }) => results)
    .filter(({ operationKey }) => operationKey === `${resource}_asyncmon_0`)
    .map(({ time }) => time);
  return (Math.max(...seconds) + 1) * 1000;
}

/**
 * Pacemaker calls what a watcher reports a "Simulated failure", and the member's history has the true reason.
 * A monitor that finds nothing running gives no reason at all.
 */
export function explainReported(cib: Cib, resource: string, failure: FailedAction): FailedAction {
  const { node, action, reason } = failure;
  if (action === 'monitor' && /^not running$/i.test(reason)) return { ...failure, reason: ALL_DIED };
  if (action !== 'asyncmon') return failure;
  const reported = findReportTime(cib, resource, node);
  const event = valueOf(readHistory(cib, historyKey(resource, node)))?.events.findLast(({ what, time }) => {
    const lead = reported - Date.parse(time);
    return what === 'failure' && lead >= 0 && lead < REPORT_MILLISECONDS;
  });
  return { ...failure, action: 'monitor', reason: event?.why ?? UNEXPLAINED };
}
