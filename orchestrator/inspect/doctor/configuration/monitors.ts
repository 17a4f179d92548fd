import { spellRole } from '../../../../agents/lib/cib/cib';
import { listOperations, type Operation } from '../../../../agents/lib/cib/operations';
import type { ConfiguredResource } from '../../../../agents/lib/cib/resources';
import type { Configured, OperationFault } from './check';

export const listMonitors = (primitive: ConfiguredResource): Operation[] =>
  listOperations(primitive).filter(({ name, interval }) => name === 'monitor' && interval);

/** Pacemaker tells monitors apart by their intervals alone, so it ignores one that repeats another's. */
export function listMonitorFaults({ cib, primitive }: Configured): OperationFault[] {
  const monitors = listMonitors(primitive);
  const taken = monitors.map(({ interval }) => interval);
  function takeInterval(): string {
    let seconds = 10;
    while (taken.includes(seconds * 1000)) seconds++;
    taken.push(seconds * 1000);
    return `${seconds}s`;
  }

  return [true, false].flatMap((promoted): OperationFault | [] => {
    const own = monitors.filter((each) => each.promoted === promoted);
    const repeats = (monitor: Operation): boolean =>
      monitors.find(({ interval }) => interval === monitor.interval) !== monitor;
    if (own.some((each) => each.enabled && !repeats(each))) return [];

    const code = promoted ? 'no-master-monitor' : 'no-backup-monitor';
    const unnoticed = `so ${promoted ? 'a dead master' : 'a dead or detached backup'} goes unnoticed`;
    const [idle] = own;
    if (!idle?.op) {
      const interval = takeInterval();
      const id = `${primitive.id}-monitor-interval-${interval}`;
      const role = spellRole(cib, promoted ? 'Promoted' : 'Unpromoted');
      const add = { id, name: 'monitor', interval, role, timeout: '60s' };
      return { code, why: `the role ${role} has no monitor, ${unnoticed}`, edit: { add } };
    }
    const cause = idle.enabled ? "has another monitor's interval, and Pacemaker ignores it" : 'is disabled';
    const changes = {
      ...(!idle.enabled && { enabled: 'true' }),
      ...(repeats(idle) && { interval: takeInterval() }),
    };
    return { code, why: `${idle.op.id} ${cause}, ${unnoticed}`, edit: { id: idle.op.id, changes } };
  });
}
