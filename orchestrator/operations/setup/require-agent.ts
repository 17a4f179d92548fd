import { join } from 'node:path';
import { AGENT } from '../../../schemas/names';
import { findGateway, isRemote, runTool } from '../../nodes/tools';
import { CommandError, Exit } from '../../core/exit';

/** Looks on the node where Pacemaker's tools run. */
export async function requireAgent(type: string): Promise<void> {
  const root = (isRemote() ? undefined : process.env.OCF_ROOT) ?? '/usr/lib/ocf';
  const file = join(root, 'resource.d', AGENT.provider, type);
  // Not by its status, which sudo shares when it refuses.
  const missing = await runTool('sh', ['-c', '[ -x "$1" ] || echo missing', 'baton', file]);
  if (missing) {
    const where = isRemote() ? ` on ${findGateway() ?? ''}` : '';
    throw new CommandError(
      Exit.refused,
      `nothing was changed: ${file} is missing${where}; run baton install-agents on every node`,
    );
  }
}
