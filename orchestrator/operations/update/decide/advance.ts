import type { Observed } from '../../../../schemas/observed';
import type { UpdateRecord } from '../../../../schemas/update-record';
import { amendEntry, findEntry } from '../../../core/update/decide/entries';
import { findInstallation } from '../../../core/update/decide/installed';
import type { Action } from './step';

const needsHealthCheck = ({ settings }: UpdateRecord): boolean =>
  settings.healthCommand !== undefined || settings.withheld?.includes('healthCommand') === true;

/** Written before the command begins, so that no kill can hide that it did. */
export const beginCommand = (record: UpdateRecord, node: string, boot?: string): UpdateRecord =>
  amendEntry(record, node, { state: 'running', touched: true, boot });

/** The record after `action` has succeeded on `cluster`. */
export function advance(record: UpdateRecord, action: Action, cluster: Observed): UpdateRecord {
  switch (action.kind) {
    case 'keep-out': {
      const { touched, before } = findEntry(record, action.node) ?? {};
      return {
        ...amendEntry(record, action.node, {
          state: touched ? 'running' : 'out',
          before: touched ? before : (findInstallation(cluster, action.node) ?? before),
        }),
        handOvers: 0,
        rehearsed: record.rehearsed && { ...record.rehearsed, fresh: false },
      };
    }
    case 'put-back':
      return amendEntry(record, action.node, { state: 'waiting', turnEnds: undefined });
    case 'run-command':
      return amendEntry(record, action.node, { state: 'updated', boot: undefined });
    case 'let-in':
      return amendEntry(record, action.node, { state: 'updated' });
    case 'accept':
      return amendEntry(record, action.node, {
        state: needsHealthCheck(record) ? 'joined' : 'done',
        after: findInstallation(cluster, action.node),
        turnEnds: undefined,
      });
    case 'check-health':
      return amendEntry(record, action.node, { state: 'done' });
    case 'rehearse':
      return { ...record, rehearsed: { ...action.move, fresh: true } };
    case 'consent':
      return { ...record, consented: action.move };
    case 'hand-over':
      return { ...record, handOvers: record.handOvers + 1 };
    case 'clear-failures':
    case 'end-hand-over':
      return record;
  }
}
