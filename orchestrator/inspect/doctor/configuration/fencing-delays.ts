import type { Cib } from '../../../../agents/lib/cib/cib';
import { readInterval, readMilliseconds } from '../../../../agents/lib/cib/durations';
import { listPrimitives, readAgent } from '../../../../agents/lib/cib/resources';
import { readProperties } from '../../../../agents/lib/cib/settings';
import type { Failover } from '../../../../schemas/doctor';
import { readNodeParameters } from '../../../backends/pacemaker/resource';
import { readFencing } from './fencing';

type Delay = Omit<Failover['fencingDelays'][number], 'source'>;

/** Pacemaker waits for a random time between the base and the maximum, and the fence agent then for its own `delay`. */
export function readDeviceDelay(parameters: Record<string, string>, nodes: string[]): Delay {
  const { pcmk_delay_base: base = '0', pcmk_delay_max: max = '0', delay = '0' } = parameters;
  // The base may be a map, such as `n1:1s;n2:5`.
  const entries = base.split(/[;\s]+/).map((entry) => entry.toLowerCase().split(':'));
  const bases = base.includes(':')
    ? nodes.map((node) => entries.find(([name]) => name === node.toLowerCase())?.[1] ?? '0')
    : [base];
  const [cap = NaN, own = NaN, ...waits] = [max, delay, ...bases].map((text) => readInterval(text) ?? NaN);
  if ([cap, own, ...waits].some(Number.isNaN)) return { leastMilliseconds: null, mostMilliseconds: null };
  const most = cap || Math.max(0, ...waits);
  return { leastMilliseconds: Math.min(most, ...waits) + own, mostMilliseconds: most + own };
}

export function listDelays(cib: Cib, nodes: string[]): Failover['fencingDelays'] {
  const devices = listPrimitives(cib)
    .filter((each) => readAgent(each).class === 'stonith')
    .map((each) => ({ source: each.id, ...readDeviceDelay(readNodeParameters(cib, each), nodes) }));
  const properties = readProperties(cib);
  // Only a node with the highest priority is spared so long, and only by a partition with no majority.
  const priority = readInterval(properties.get('priority-fencing-delay')?.value);
  const source = ['fencing-watchdog-timeout', 'stonith-watchdog-timeout'].find((name) =>
    properties.has(name),
  );
  // Below 0, Pacemaker takes it from SBD's own settings.
  const watchdog = readMilliseconds(properties.get(source ?? '')?.value) ?? null;
  return [
    ...devices,
    ...(priority
      ? [{ source: 'priority-fencing-delay', leastMilliseconds: 0, mostMilliseconds: priority }]
      : []),
    ...(source && readFencing(cib).watchdog
      ? [{ source, leastMilliseconds: watchdog, mostMilliseconds: watchdog }]
      : []),
  ].filter(({ mostMilliseconds }) => mostMilliseconds !== 0);
}
