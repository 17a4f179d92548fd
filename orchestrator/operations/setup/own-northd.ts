import { readUnits, scriptUnits } from '../../backends/pacemaker/ovn-units';
import { runTool } from '../../nodes/tools';
import { splitAnswers } from '../../core/decide/answers';
import { Refusal } from '../../core/exit';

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
