import type { Login } from '../../nodes/ssh';

/** The hidden commands that adoption runs on a node, and in a container of a bundle's new image. */
export const NODE_COMMAND = 'adopt-node';
export const TRIAL_COMMAND = 'adopt-image';

export interface AdoptOptions extends Login {
  revert?: boolean;
  dryRun?: boolean;
  yes?: boolean;
  json?: boolean;
  /** In milliseconds, for each wait. */
  timeout: number;
  param: Record<string, string>;
  snapshot: boolean;
  resource?: string;
}
