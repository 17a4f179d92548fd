import type { Change } from '../../../agents/lib/cib/changes';
import type { Cib } from '../../../agents/lib/cib/cib';
import { storingAll } from '../../../agents/lib/cib/records';
import type { MemberSpec } from '../../../agents/lib/protocol/spec';
import { specifyOvn } from '../../../agents/node/profiles';
import { type Migration, migrationKey } from '../../../schemas/migration';
import { OvndbParameters } from '../../../schemas/ovndb-parameters';
import { editCib } from '../../backends/pacemaker/cib';
import { requireParameters } from '../../backends/pacemaker/databases';
import { readMigration } from '../../backends/pacemaker/migration';
import { Halted } from '../../core/exit';
import type { Interruption } from '../../core/terminal/signals';
import type { Nodes } from '../../nodes/nodes';

/** One command's part in a migration. */
export interface Run {
  turn: number;
  spec: MemberSpec;
  /** Reaches the nodes by Pacemaker's names. */
  shell: Nodes;
  /** For each wait, in milliseconds. */
  timeout: number;
  interruption: Interruption;
  say: (sentence: string) => void;
}

export const specify = ({ parameters }: Pick<Migration, 'parameters'>): MemberSpec =>
  specifyOvn(requireParameters(OvndbParameters, parameters));

/** By the clock, so that it also outruns the turns of a CIB that is gone. */
export const nextTurn = (earlier: Migration | undefined): number =>
  Math.max(Date.now(), (earlier?.turn ?? 0) + 1);

export const TAKEN_OVER = 'taken-over';

/** The record, as long as this run is the one that may act. */
export function requireTurn(cib: Cib, { turn }: Run): Migration {
  const record = readMigration(cib);
  if (record?.turn === turn) return record;
  throw new Halted(TAKEN_OVER, 'another baton migrate has taken over, so this one changes nothing more');
}

/** What changes in one step, so that no kill leaves a change that the record does not tell of. */
export interface Amendment {
  record: Migration;
  changes?: Change[];
  /** Other records of the resource, by name. */
  records?: Record<string, object>;
}

export const listChanges = (cib: Cib, { record, changes = [], records }: Amendment): Change[] => [
  ...changes,
  ...storingAll(cib, record.resource, { ...records, [migrationKey(record.resource)]: record }),
];

export const amend = (run: Run, decide: (record: Migration, cib: Cib) => Amendment): Promise<void> =>
  editCib((cib) => listChanges(cib, decide(requireTurn(cib, run), cib)));
