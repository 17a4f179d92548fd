import { ForwarderParameters } from '../../../schemas/forwarder-parameters';
import type { AgentDescription } from '../../ocf/agent';

export const FORWARDER: AgentDescription<ForwarderParameters> = {
  name: 'raft-forwarder',
  summary: "Passes a VIP's clients on to the leaders of a RAFT cluster",
  detail:
    'baton migrate --to raft creates it beside the VIP, since most clients turn down a member that does not lead. Delete it with the VIP. It needs nft.',
  parameters: ForwarderParameters,
  hostParameters: [],
  actions: [
    { name: 'start', timeout: 20 },
    { name: 'stop', timeout: 20 },
    { name: 'monitor', timeout: 20, interval: 5 },
    { name: 'validate-all', timeout: 20 },
    { name: 'meta-data', timeout: 5 },
  ],
  notifications: [],
};
