import type { Login } from '../../nodes/ssh';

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
