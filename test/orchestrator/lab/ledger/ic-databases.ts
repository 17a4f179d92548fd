import type { LedgerDatabase } from '../../../../orchestrator/lab/ledger/databases';

const TRANSIT_SWITCH = { table: 'Transit_Switch', map: 'external_ids' };
const DATAPATH = { table: 'Datapath_Binding', map: 'external_ids', serial: 'tunnel_key' };

/** OVN's interconnection databases, while no ovn-ic runs. */
export const OVN_IC_LEDGER = {
  nb: {
    key: 'ic_nb',
    name: 'OVN_IC_Northbound',
    title: 'IC Northbound',
    port: 6645,
    socket: '/run/ovn/ovn_ic_nb_db.sock',
    parent: { ...TRANSIT_SWITCH, name: 'name' },
    receipt: TRANSIT_SWITCH,
  },
  sb: {
    key: 'ic_sb',
    name: 'OVN_IC_Southbound',
    title: 'IC Southbound',
    port: 6646,
    socket: '/run/ovn/ovn_ic_sb_db.sock',
    parent: { ...DATAPATH, name: 'transit_switch' },
    receipt: DATAPATH,
  },
} satisfies Record<string, LedgerDatabase>;
