import { DATA_FAULTS } from './data-faults';
import { LAG_FAULTS } from './lag-faults';
import { LOSS_FAULTS } from './loss-faults';
import { MAINTENANCE_FAULTS } from './maintenance-faults';
import { OPERATOR_FAULTS } from './operator-faults';
import { POWER_FAULTS } from './power-faults';
import { PROCESS_FAULTS } from './process-faults';
import { RECORD_FAULTS } from './record-faults';

/** Each leaves a cluster of three or more as it found it, so that any may follow any other. */
export const FAULTS = [
  ...POWER_FAULTS,
  ...PROCESS_FAULTS,
  ...DATA_FAULTS,
  ...OPERATOR_FAULTS,
  ...LOSS_FAULTS,
  ...MAINTENANCE_FAULTS,
  ...LAG_FAULTS,
  ...RECORD_FAULTS,
];

export const faultsNamed = (...names: string[]) =>
  names.map((name) => FAULTS.find((fault) => fault.name === name)!);

const matching = (words: RegExp) => FAULTS.filter(({ name }) => words.test(name));

/** Every chaos run draws each of these. */
export const KINDS = {
  'power cut': matching(/power cut/),
  partition: matching(/partition/),
  process: PROCESS_FAULTS,
  file: DATA_FAULTS,
  operator: OPERATOR_FAULTS,
  maintenance: MAINTENANCE_FAULTS,
  'rotten byte': matching(/rots/),
  'CIB failure': matching(/CIB tools fail/),
  lag: LAG_FAULTS,
  'dropped records': RECORD_FAULTS,
};
