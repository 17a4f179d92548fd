import { expect, test } from 'vitest';
import { parseSyncStatus } from '../../../../agents/lib/ovsdb/sync-status';

const following = (target) => ({ writable: false, target });

test.for([
  ['state: active\n', { writable: true }],
  ['state: backup\nconnecting: unix:/nowhere', following('unix:/nowhere')],
  [
    'state: backup\nreplicating: tcp:[::1]:6643\ndatabase: Baton_Peer, DB\nexclude: a:b',
    following('tcp:[::1]:6643'),
  ],
  ['state: backup\nReplication to (tcp:h:1) failed\n', following('tcp:h:1')],
  [
    'database: Baton_Peer\nstate: active\n\ndatabase: DB\nstate: backup\nnot connected to tcp:h:1',
    following('tcp:h:1'),
  ],
  ['database: Baton_Peer\nstate: backup\nconnecting: x\ndatabase: DB\nstate: active\n', { writable: true }],
] as const)('reads %j', ([text, expected]) => {
  expect(parseSyncStatus(text, 'DB')).toEqual(expected);
});

test.for(['', 'state: relay\n', 'state: backup\nsomething new', 'database: Other\nstate: active\n'])(
  '%j is an error',
  (text) => {
    expect(() => parseSyncStatus(text, 'DB')).toThrow(/unknown sync-status/);
  },
);
