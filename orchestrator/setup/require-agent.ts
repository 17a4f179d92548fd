import { access, constants } from 'node:fs/promises';
import { join } from 'node:path';
import { AGENT } from '../cluster/resource';
import { CommandError, Exit } from '../exit';

export async function requireAgent(type: string): Promise<void> {
  const file = join(process.env.OCF_ROOT ?? '/usr/lib/ocf', 'resource.d', AGENT.provider, type);
  await access(file, constants.X_OK).catch(() => {
    throw new CommandError(
      Exit.refused,
      `nothing was changed: ${file} is missing; run baton install-agents on every node`,
    );
  });
}
