import { join } from 'node:path';
import { AGENT, OCF_ROOT } from '../../../schemas/names';
import { readUnits, scriptUnits } from '../../backends/pacemaker/ovn-units';
import { splitAnswers } from '../../core/decide/answers';
import { Refusal } from '../../core/exit';
import { findGateway, isLive, isRemote, runTool } from '../../nodes/tools';
import { refusal } from '../../backends/pacemaker/setup/existing';

/** Looks on the node where Pacemaker's tools run. */
export async function requireAgent(type: string): Promise<void> {
  const root = (isRemote() ? undefined : process.env.OCF_ROOT) ?? OCF_ROOT;
  const file = join(root, 'resource.d', AGENT.provider, type);
  // Not by its status, which sudo shares when it refuses.
  const missing = await runTool('sh', ['-c', '[ -x "$1" ] || echo missing', 'baton', file]);
  const where = isRemote() ? ` on ${findGateway() ?? ''}` : '';
  if (missing) throw refusal(`${file} is missing${where}; run baton install-agents on every node`);
}

/** Where nothing was said of northd and its unit runs, the site may mean to keep it. Two cannot share a node. */
export async function refuseRivalNorthd(): Promise<void> {
  if (!isLive()) return;
  const { installed } = readUnits(splitAnswers(await runTool('sh', [], { input: scriptUnits(undefined) })));
  const running = installed.flatMap(({ name, running }) => (running ? name : []));
  if (!running.includes('ovn-northd')) return;
  throw new Refusal({
    code: 'units-unmasked',
    why: `systemd runs ovn-northd. To keep it, give --param manage_northd=no; else on every node, run: systemctl mask --now ${running.join(' ')}`,
  });
}
