import { DATA_FAULTS } from './data-faults';
import { LOSS_FAULTS } from './loss-faults';
import { OPERATOR_FAULTS } from './operator-faults';
import { POWER_FAULTS } from './power-faults';
import { PROCESS_FAULTS } from './process-faults';

/** Each leaves a cluster of three or more as it found it, so that any may follow any other. */
export const FAULTS = [
  ...POWER_FAULTS,
  ...PROCESS_FAULTS,
  ...DATA_FAULTS,
  ...OPERATOR_FAULTS,
  ...LOSS_FAULTS,
];

export const faultsNamed = (...names: string[]) =>
  names.map((name) => FAULTS.find((fault) => fault.name === name)!);
