import { expect, test } from 'vitest';
import { OvsdbSetParameters } from '../../schemas/ovsdb-set-parameters';
import { parseParameters } from '../../schemas/parameter';
import { IC_PARAMETERS } from '../agents/profiles/ovsdb-set/inventory';

const parse = (typed: object) => parseParameters(OvsdbSetParameters, { ...IC_PARAMETERS, ...typed });

test.each([',', ', ', ' , ', ' ', '\n  '])('entries may be parted by %j', (separator) => {
  const typed = Object.entries(IC_PARAMETERS).map(([name, text]) => [
    name,
    ` ${text.replace(',', separator)} `,
  ]);
  expect(parse({})).toMatchObject({ ok: true, value: { ports: [6645, 6646] } });
  expect(parse(Object.fromEntries(typed))).toEqual(parse({}));
});

test('reads what people type', () => {
  const typed = {
    files: '/srv/my data/a.db /srv//b.db,',
    position_tables: 'A.other_config,B',
    use_connection_table: 'True, 0',
    master_ip: '[2001:DB8::1]',
  };
  expect(parse(typed)).toMatchObject({
    value: {
      files: ['/srv/my data/a.db', '/srv/b.db'],
      position_tables: [
        { table: 'A', column: 'other_config' },
        { table: 'B', column: 'external_ids' },
      ],
      use_connection_table: [true, false],
      master_ip: '2001:db8::1',
    },
  });
});

test.each([
  [{ databases: ' ' }, 'databases is required'],
  [{ databases: 'A,../B' }, 'databases must be database names, separated by commas, not "A,../B"'],
  [{ databases: 'A,A' }, 'databases names A twice'],
  [{ databases: 'A,Baton_Peer' }, 'databases may not name Baton_Peer, which Baton uses'],
  [{ databases: 'A,B,C,D,E,F,G,H,I' }, 'databases may name at most 8, not 9'],
  [{ schemas: '/a' }, 'schemas must have one entry for each of databases (2), not 1'],
  [{ files: 'a.db,b.db' }, 'files must be absolute paths of files, separated by commas, not "a.db,b.db"'],
  [{ files: '/a/x.db,/b/x' }, 'files has two named x, whose sockets would be the same'],
  [{ files: '/a,/b', schemas: '/c,/b' }, 'files names /b, which is in schemas'],
  [{ ports: '1,,2' }, 'ports must be whole numbers from 1 to 65535, separated by commas, not "1,,2"'],
  [{ ports: '1,65536' }, 'ports must be whole numbers from 1 to 65535, separated by commas, not "1,65536"'],
  [{ ports: '1,1' }, 'ports names 1 twice'],
  [{ peer_ports: '1,6645' }, 'peer_ports names 6645, which is in ports'],
  [
    { position_tables: 'A.b.c,B' },
    'position_tables must be TABLE or TABLE.COLUMN, separated by commas, not "A.b.c,B"',
  ],
  [
    { use_connection_table: 'y,n,y' },
    'use_connection_table must have one entry, or one entry for each of databases (2), not 3',
  ],
  [{ protocol: 'ssl', private_key: '/k', certificate: '/c' }, 'ca_cert is required with protocol=ssl'],
  [{ run_dir: 'run' }, 'run_dir must be an absolute path, not "run"'],
  [{ peer_address: IC_PARAMETERS.master_ip }, 'peer_address must differ from master_ip'],
  [{ master_ip: 'fd00::1', peer_address: 'fd00:0::1' }, 'peer_address must differ from master_ip'],
  [{ peer_address: '0.0.0.0' }, 'peer_address must be an address that other nodes can reach'],
])('%j is refused', (typed, error) => {
  expect(parse(typed)).toEqual({ ok: false, errors: [error] });
});
