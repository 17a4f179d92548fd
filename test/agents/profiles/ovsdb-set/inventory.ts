/** A schema that owes nothing to OVN: it has no external_ids, no Connection table and no SSL table. */

export const MAP = { type: { key: 'string', value: 'string', min: 0, max: 'unlimited' } };

const state = (...values: string[]) => ({ type: { key: { type: 'string', enum: ['set', values] } } });

export const INVENTORY = {
  name: 'Inventory',
  version: '1.0.0',
  tables: {
    Depot: { isRoot: true, maxRows: 1, columns: { owner: { type: 'string' }, labels: MAP } },
    Item: {
      isRoot: true,
      columns: {
        name: { type: 'string' },
        tags: MAP,
        state: state('new', 'sold'),
        shelf: { type: 'string' },
      },
    },
  },
};

/** Neither this nor the first replicates from the other. */
export const INVENTORY_2 = {
  ...INVENTORY,
  version: '2.0.0',
  tables: {
    ...INVENTORY.tables,
    Item: {
      isRoot: true,
      columns: {
        name: { type: 'string' },
        tags: MAP,
        state: state('new', 'sold', 'lost'),
        price: { type: 'integer' },
      },
    },
  },
};

export const INVENTORY_PARAMETERS = {
  master_ip: '192.0.2.102',
  databases: 'Inventory',
  schemas: '/usr/local/share/inventory.ovsschema',
  files: '/var/lib/ovn/inventory.db',
  ports: '7001',
  peer_ports: '7101',
  position_tables: 'Depot.labels',
};

export const IC_PARAMETERS = {
  master_ip: '192.0.2.101',
  databases: 'OVN_IC_Northbound,OVN_IC_Southbound',
  schemas: '/usr/share/ovn/ovn-ic-nb.ovsschema,/usr/share/ovn/ovn-ic-sb.ovsschema',
  files: '/var/lib/ovn/ovn_ic_nb_db.db,/var/lib/ovn/ovn_ic_sb_db.db',
  ports: '6645,6646',
  peer_ports: '6647,6648',
  position_tables: 'IC_NB_Global,IC_SB_Global',
  use_connection_table: 'yes',
  run_dir: '/var/run/ovn',
};
