import { OvsdbSetParameters } from '../../../schemas/ovsdb-set-parameters';
import { MEMBER_ACTIONS, MEMBER_NOTIFICATIONS } from '../../member/advice';
import type { AgentDescription } from '../../ocf/agent';

export const OVSDB_SET: AgentDescription<OvsdbSetParameters> = {
  name: 'ovsdb-set',
  summary: 'Any OVSDB databases, as one master and its backups',
  detail:
    'Backups run the schema that the master runs, so nodes can be updated in any order. Configure it as a promotable clone with notify=true, and with fencing.',
  parameters: OvsdbSetParameters,
  hostParameters: ['peer_address'],
  actions: MEMBER_ACTIONS,
  notifications: MEMBER_NOTIFICATIONS,
};
