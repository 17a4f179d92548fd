import { join } from 'node:path';
import { AGENT } from '../../../schemas/names';
import { readUnits, scriptUnits } from '../../backends/pacemaker/ovn-units';
import { splitAnswers } from '../../core/decide/answers';
import { CommandError, Exit, Refusal } from '../../core/exit';
import { findGateway, isRemote, runTool } from '../../nodes/tools';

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

/** Where nothing was said of northd and its unit runs, the site may mean to keep it. Two cannot share a node. */
export async function refuseRivalNorthd(): Promise<void> {
  if (process.env.CIB_file) return;
  const { installed } = readUnits(splitAnswers(await runTool('sh', [], { input: scriptUnits(undefined) })));
  const running = installed.flatMap(({ name, running }) => (running ? name : []));
  if (!running.includes('ovn-northd')) return;
  throw new Refusal({
    code: 'units-unmasked',
    why: `systemd runs ovn-northd. To keep it, give --param manage_northd=no; else on every node, run: systemctl mask --now ${running.join(' ')}`,
  });
}
