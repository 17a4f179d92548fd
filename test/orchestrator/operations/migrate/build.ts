import type { Migration } from '../../../../schemas/migration';

export const buildMigration = (changes: Partial<Migration> = {}): Migration => ({
  format: 1,
  to: 'raft',
  stage: 'stopping',
  turn: 1,
  by: 'root',
  resource: 'ovn',
  parameters: { master_ip: '192.0.2.10' },
  parked: [],
  members: [1, 2, 3].map((at) => ({
    node: `n${at}`,
    address: `192.0.2.${at}`,
    files: { nb: '/data/nb.db', sb: '/data/sb.db' },
  })),
  placed: [],
  ...changes,
});
