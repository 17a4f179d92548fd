import type { Cib } from '../../../agents/lib/cib/cib';
import { warn } from '../../core/terminal/print';
import { readFencing } from './configuration/fencing';

/** For a command that is about to give the databases to Pacemaker. */
export function warnOfNoFencing(cib: Cib): void {
  const { disabledBy, watchdog, devices } = readFencing(cib);
  if (disabledBy.length > 0 || (!watchdog && devices.every(({ uninvited }) => uninvited)))
    warn('fencing is off or has no device that may run. Without it, a split cluster can have two masters.');
}
