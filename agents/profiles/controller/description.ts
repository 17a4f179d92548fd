import { ControllerParameters } from '../../../schemas/controller-parameters';
import type { AgentDescription } from '../../ocf/agent';

export const CONTROLLER: AgentDescription<ControllerParameters> = {
  name: 'controller',
  summary: "Baton's controller, which validates locations, takes scheduled snapshots and serves metrics",
  detail:
    'Configure it as a plain resource. The databases do not depend on it, and a broken location never makes it fail.',
  parameters: ControllerParameters,
  hostParameters: ['program', 'metrics_address'],
  actions: [
    { name: 'start', timeout: 60 },
    { name: 'stop', timeout: 40 },
    { name: 'monitor', timeout: 40, interval: 10 },
    { name: 'validate-all', timeout: 20 },
    { name: 'meta-data', timeout: 5 },
  ],
  notifications: [],
};
