import type { UpdateSettings } from '../../../schemas/update-record';
import type { Backend } from '../../core/backend';
import type { Lease } from '../../core/lease';
import { catchInterruptions, type Interruption } from '../../core/terminal/signals';
import type { Nodes } from '../../nodes/nodes';
import type { Jump } from './decide/controller-order';
import type { Journal } from './journal';

/** What stays the same while one process holds the lease. */
export interface Run {
  readonly backend: Backend;
  readonly nodes: Nodes;
  readonly lease: Lease;
  /** As they were shown and confirmed. No command is ever taken from the record again. */
  readonly settings: UpdateSettings;
  readonly journal: Journal;
  readonly interruption: Interruption;
  /** What the plan has judged the chassis by. */
  readonly foreseen?: Jump;
}

export const catchCtrlC = (journal: Journal): Interruption =>
  catchInterruptions(() =>
    journal.tell('interrupting', 'stopping at the next safe point; Ctrl-C again stops at once'),
  );
