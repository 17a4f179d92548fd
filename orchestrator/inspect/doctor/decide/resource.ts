import { findFreeId } from '../../../../agents/lib/cib/decide/definitions';
import { toAddOperation, toChangeOperation, toMakePromotable } from '../../../../agents/lib/cib/decide/mends';
import { type Action, type Checker, finding, type Verdict } from './check';
import { invite, overrideMeta } from './configure';
import { run } from './mend';

export const checkResource: Checker = ({ cluster: { resource, parent }, configuration }) => {
  const verdicts: Verdict[] = [];
  if (!configuration.promotable) {
    const mend = configuration.container
      ? run(...toMakePromotable(parent.id, configuration.container.engine))
      : overrideMeta(configuration, parent.id, 'promotable', 'true');
    verdicts.push(
      finding('not-promotable', `${parent.id} is not promotable, so it never has a master`, mend),
    );
  }
  if (configuration.withoutNotify.length > 0) {
    const mend = configuration.withoutNotify.flatMap((id) =>
      overrideMeta(configuration, id, 'notify', 'true'),
    );
    verdicts.push(finding('no-notify', 'notify is off, so backups are not told of a new master', mend));
  }
  if (parent.kind === 'bundle' && !configuration.attributesOnHost) {
    const why = "scores are kept by container, and a container's name does not stay with its host's files";
    const mend = overrideMeta(configuration, resource, 'container-attribute-target', 'host');
    verdicts.push(finding('attributes-not-on-host', why, mend));
  }
  // Last, since the members then start.
  if (configuration.uninvited) {
    const { id, nodes } = configuration.uninvited;
    const why = `${id} runs only where a location constraint invites it, and none does`;
    verdicts.push(finding('not-invited', why, invite(configuration, id, nodes)));
  }
  return verdicts;
};

const isMonitor = ({ name, interval }: Action): boolean => name === 'monitor' && interval !== undefined;

/** Pacemaker tells monitors apart by their intervals alone, so it ignores one that repeats another's. */
export const checkMonitors: Checker = ({ cluster: { resource }, configuration }) => {
  const monitors = configuration.actions.filter(isMonitor);
  const taken = monitors.map(({ interval }) => interval);
  function takeInterval(): string {
    let seconds = 10;
    while (taken.includes(seconds * 1000)) seconds++;
    taken.push(seconds * 1000);
    return `${seconds}s`;
  }

  return [true, false].flatMap((promoted) => {
    const own = monitors.filter((each) => each.promoted === promoted);
    const repeats = (monitor: Action): boolean =>
      monitors.find(({ interval }) => interval === monitor.interval) !== monitor;
    if (own.some((each) => each.enabled && !repeats(each))) return [];

    const code = promoted ? 'no-master-monitor' : 'no-backup-monitor';
    const unnoticed = `so ${promoted ? 'a dead master' : 'a dead or detached backup'} goes unnoticed`;
    const [idle] = own;
    if (idle?.id === undefined) {
      const interval = takeInterval();
      const id = findFreeId(`${resource}-monitor-interval-${interval}`, configuration.ids);
      const role = configuration.roles[promoted ? 'promoted' : 'unpromoted'];
      const mend = run(...toAddOperation(resource, { id, name: 'monitor', interval, role, timeout: '60s' }));
      return finding(code, `the role ${role} has no monitor, ${unnoticed}`, mend);
    }
    const cause = idle.enabled ? "has another monitor's interval, and Pacemaker ignores it" : 'is disabled';
    const changes = {
      enabled: idle.enabled ? undefined : 'true',
      interval: repeats(idle) ? takeInterval() : undefined,
    };
    return finding(code, `${idle.id} ${cause}, ${unnoticed}`, run(...toChangeOperation(idle.id, changes)));
  });
};
