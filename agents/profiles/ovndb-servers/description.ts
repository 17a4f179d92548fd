import { OvndbParameters } from '../../../schemas/ovndb-parameters';
import { MEMBER_ACTIONS, MEMBER_NOTIFICATIONS } from '../../member/advice';
import type { AgentDescription } from '../../ocf/agent';

export const OVNDB_SERVERS: AgentDescription<OvndbParameters> = {
  name: 'ovndb-servers',
  summary: "OVN's Northbound and Southbound databases, as one master and its backups",
  detail:
    'Backups run the schema that the master runs, so nodes can be updated in any order. Configure it as a promotable clone with notify=true, and with fencing.',
  parameters: OvndbParameters,
  hostParameters: ['ovn_ctl', 'peer_address'],
  actions: MEMBER_ACTIONS,
  notifications: MEMBER_NOTIFICATIONS,
};
