import { Deadline } from '../../agents/lib/system/deadline';
import { readCrmMon } from '../../agents/lib/cib/crm-mon';

interface Reachable {
  nodes: readonly string[];
  exec(
    node: string,
    command: string[],
    options: { reject: false },
  ): Promise<{ failed: boolean; stdout: string }>;
}

function hasJoined(monitorXml: string, nodes: readonly string[], needsQuorum: boolean): boolean {
  const shown = readCrmMon(monitorXml);
  const joined = shown.nodes.filter(({ online, pending }) => online && !pending).map(({ name }) => name);
  return shown.hasDc && (shown.quorum || !needsQuorum) && nodes.every((node) => joined.includes(node));
}

/** Waits until the first of `nodes` sees a DC and all of them online. Only the whole lab is sure of quorum. */
export async function awaitMembers(lab: Reachable, nodes: readonly string[]): Promise<void> {
  const [witness = ''] = nodes;
  const joined = await Deadline.after(90_000).until(async () => {
    const { failed, stdout } = await lab.exec(witness, ['crm_mon', '--output-as=xml'], { reject: false });
    return !failed && hasJoined(stdout, nodes, nodes.length === lab.nodes.length);
  }, 200);
  if (joined) return;
  const logs = ['/var/log/corosync/corosync.log', '/var/log/pacemaker/pacemaker.log'];
  const { stdout } = await lab.exec(witness, ['tail', '-n', '10', ...logs], { reject: false });
  throw new Error(`${nodes.join(', ')} did not join the cluster in time\n${stdout}`);
}
