import type { Status } from '../../../schemas/status';
import { Exit } from '../../core/exit';

export function exitCodeOf({ health }: Status): Exit {
  return { healthy: Exit.done, degraded: Exit.degraded, 'no-master': Exit.failed }[health];
}
