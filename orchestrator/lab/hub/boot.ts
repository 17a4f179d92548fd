// The two ways in which a node boots. Each resolves once the node is on the network and takes logins.
import { existsSync } from 'node:fs';
import { execa } from 'execa';
import { Deadline } from '../../../agents/lib/system/deadline';
import { readIfThere } from '../../../agents/lib/system/files';
import { runInside } from '../enter';
import { diskOf, PROGRAMS, SHARED } from '../layout';
import { identifyProcess, type ProcessId } from '../process-id';
import { switchSystem } from './layers';
import { plugIn } from './network';

export interface Booted {
  init: ProcessId;
  ended: Promise<'reboot' | 'off'>;
}

const NAMESPACES = ['--net', '--mount', '--uts', '--ipc', '--pid', '--fork', '--kill-child'];
const NSPAWN_REBOOT = 133;

/** Its PID 1 is a shell that only reaps orphans. */
export async function bootPlain(node: string): Promise<Booted> {
  await switchSystem(node);
  const script = [`${PROGRAMS}/boot.sh`, node, diskOf(node), SHARED];
  const unshare = execa('unshare', [...NAMESPACES, 'sh', ...script], { stdin: 'ignore', reject: false });
  const pid = await new Promise<number>((resolve, reject) => {
    unshare.stdout.once('data', (line: Buffer) => resolve(Number(line.toString())));
    void unshare.then(({ stderr }) => reject(new Error(`${node} did not boot: ${stderr}`)));
  });
  const init = identifyProcess(pid);
  if (!init) throw new Error(`${node} ended while it booted`);
  await execa('ip', ['netns', 'attach', node, String(pid)]);
  await plugIn(node);
  await runInside(`/proc/${pid}`, ['systemctl', 'start', 'ssh']);
  return { init, ended: unshare.then(() => 'off') };
}

/** Its systemd starts whatever the packages have enabled, the cluster included. */
export async function bootServer(node: string): Promise<Booted> {
  await execa('ip', ['netns', 'add', node]);
  await plugIn(node);
  const script = [`${PROGRAMS}/boot-server.sh`, node, diskOf(node), SHARED];
  const nspawn = execa('unshare', ['--mount', 'sh', ...script], { stdin: 'ignore', reject: false });
  const findInit = (): ProcessId | undefined => {
    const pid = Number.parseInt(
      readIfThere(`/proc/${nspawn.pid ?? 0}/task/${nspawn.pid ?? 0}/children`) ?? '',
    );
    return existsSync(`/proc/${pid}/root/run/sshd.pid`) ? identifyProcess(pid) : undefined;
  };
  await Deadline.after(50_000).until(() => findInit() !== undefined || nspawn.exitCode !== null, 100);
  const init = findInit();
  if (init)
    return { init, ended: nspawn.then(({ exitCode }) => (exitCode === NSPAWN_REBOOT ? 'reboot' : 'off')) };
  nspawn.kill();
  throw new Error(`${node} did not boot: ${(await nspawn).stderr}`);
}
