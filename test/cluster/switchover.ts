import type { Lab } from '../../orchestrator/lab/lab';
import { SwitchoverReport } from '../../schemas/switchover';

/** Runs `baton switchover` on a node, and gives its report with the exit code. */
export async function switchover(lab: Lab, options: string, node = 'n1') {
  const argv = ['baton', 'switchover', '--yes', '--json', ...options.split(' ').filter(Boolean)];
  const { exitCode, stdout, stderr } = await lab.exec(node, argv, { reject: false });
  if (!stdout) throw new Error(`exit ${exitCode}: ${stderr}`);
  return { ...SwitchoverReport.parse(JSON.parse(stdout)), exitCode, stderr };
}
