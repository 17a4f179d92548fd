import { toEditOperation } from '../../../../agents/lib/cib/operation-mends';
import { finding, type Verdict } from '../decide/check';
import { run } from '../decide/mend';
import type { Configured, OperationFault } from './check';
import { listMonitorFaults } from './monitors';
import { checkBySize, listShortTimeouts } from './timeouts';

// Two checks mend one list of operations, so each mend must know of the other check's.

function report(seen: Configured, faults: OperationFault[]): Verdict[] {
  const all = [...listMonitorFaults(seen), ...listShortTimeouts(seen)].map(({ edit }) => edit);
  return faults.map(({ code, why, edit }) => {
    const mend = toEditOperation(seen.cib, seen.primitive, edit, all).flatMap((words) => run(...words));
    return finding(code, why, mend);
  });
}

export const checkMonitors = (seen: Configured): Verdict[] => report(seen, listMonitorFaults(seen));

export const checkTimeouts = (seen: Configured): Verdict[] => [
  ...report(seen, listShortTimeouts(seen)),
  ...checkBySize(seen),
];
