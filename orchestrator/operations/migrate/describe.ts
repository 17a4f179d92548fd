import type { Cib } from '../../../agents/lib/cib/cib';
import { idOfParked } from '../../../agents/lib/cib/parking';
import { OVN_DATABASES } from '../../../agents/lib/ovsdb/ovn-layout';
import { FORWARD_PORTS } from '../../../schemas/forwarder-parameters';
import type { MigrateResult, Migration } from '../../../schemas/migration';
import { spellPairs } from '../../backends/pacemaker/setup/plan';
import { findVipOf, forwarderId, listControllers } from './configuration';
import { listConnections } from './settings';
import { specify } from './run';

export const TITLES = { raft: 'RAFT', pacemaker: 'Pacemaker' };

const SNAPSHOT = 'take a snapshot';
const SWAP = 'set the old files aside, and put the new ones in their place';

/** For a migration that has not begun. */
export function listSteps(cib: Cib, record: Migration): string[] {
  const nodes = record.members.map(({ node }) => node).join(', ');
  const { companion, vip } = specify(record);
  if (record.to === 'pacemaker') {
    const created = record.parked.filter(({ section }) => section === 'resources').map(idOfParked);
    return [
      SNAPSHOT,
      `stop and mask OVN's units for the databases${companion ? ' and northd' : ''} on ${nodes}, which pauses writes`,
      'make standalone files of the freshest log, with every row and UUID, on every member',
      SWAP,
      `have Pacemaker run ${created.join(', ')}, with ${spellPairs(record.parameters).join(' ')}`,
    ];
  }
  const ports = Object.values(FORWARD_PORTS).join(' and ');
  return [
    SNAPSHOT,
    `stop ${record.resource} on ${nodes}, which pauses writes`,
    "make a cluster's files of the master's last state, with every row and UUID, on every member",
    `remove ${record.resource} from Pacemaker, and keep its configuration for the way back`,
    ...listControllers(cib, record).map(
      ({ id }) => `remove ${id} too, which ends its scheduled snapshots and its metrics`,
    ),
    SWAP,
    `start and enable OVN's units for the databases${companion ? ' and northd' : ''}, set up in /etc/default/ovn-central`,
    'have the Connection rows that listen on the VIP listen on every address',
    ...(findVipOf(cib, record)
      ? [
          `keep ${vip}, and pass its clients on to the leaders with ${forwarderId(record)}, which takes them on ports ${ports}`,
        ]
      : []),
  ];
}

export function adviseClients(cib: Cib, record: Migration): Pick<MigrateResult, 'connections' | 'retireVip'> {
  const vip = record.to === 'raft' ? findVipOf(cib, record) : undefined;
  return {
    connections: listConnections(record, specify(record)),
    retireVip: vip
      ? [forwarderId(record), vip.id].map((id) => `pcs resource delete ${id}`).join(' && ')
      : null,
  };
}

export function formatAdvice({ connections, retireVip }: ReturnType<typeof adviseClients>): string[] {
  return [
    "The clients' new connection strings:",
    ...OVN_DATABASES.map(({ key, title }) => `  ${title}  ${connections[key] ?? ''}`),
    ...(retireVip === null
      ? []
      : ['The VIP takes writes until you retire it, once no client uses it:', `  ${retireVip}`]),
  ];
}
