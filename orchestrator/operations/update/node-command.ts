import { Deadline } from '../../../agents/lib/system/deadline';
import type { View } from '../../core/backend';
import { Halted } from '../../core/exit';
import { formatDuration } from '../../core/terminal/duration';
import { lastLines, Tail } from '../../core/terminal/last-lines';
import { printAside } from '../../core/terminal/print';
import { findEntry } from '../../core/update/decide/entries';
import type { Outcome } from '../../nodes/supervised';
import { avoidGateway } from '../../nodes/tools';
import { beginCommand } from './decide/next-record';
import type { Run } from './run';

/** A container shares its host's boot id, so the start of its first process is part of the name. */
const NAME_BOOT = `echo "$(cat /proc/sys/kernel/random/boot_id)-$(cut -d ' ' -f 22 /proc/1/stat)"`;

/** Outlasts `shutdown -r +1`. A node that still answers by then is not going to reboot. */
const REBOOT_BEGINS_WITHIN = 90_000;

const LINES_SHOWN = 15;

type Execution = Outcome & { last: string[] };

async function execute(run: Run, node: string, command: string): Promise<Execution> {
  const { nodes, settings, journal, interruption } = run;
  const tail = new Tail();
  journal.saveOutput(node, '');
  function write(output: Buffer): void {
    journal.saveOutput(node, output);
    tail.add(output);
  }
  const remote = { command, timeout: settings.timeout, signal: interruption.now, write };
  return { ...(await nodes.run(node, remote)), last: lastLines(tail.text, LINES_SHOWN) };
}

const KINDS = { command: 'the command', health: 'the health command', chassis: 'the chassis command' };

function requireSuccess(run: Run, node: string, kind: keyof typeof KINDS, outcome: Execution): void {
  const { journal, settings } = run;
  if (outcome.kind === 'succeeded') return;
  const what = KINDS[kind];
  // The lines may hold secrets, so they stay out of the halt's reason, which goes to the CIB and to syslog.
  if (outcome.last.length > 0)
    printAside(`The last lines of ${what} on ${node}:`, ...outcome.last.map((line) => `  | ${line}`));
  const output = outcome.last.length > 0 ? `Its output is in ${journal.locate(node)}` : 'It printed nothing.';
  if (outcome.kind === 'failed') {
    const mayHaveRebooted = outcome.cutOff && kind === 'command' && !settings.reboot;
    const hint = mayHaveRebooted ? ' If it reboots the node, pass --reboot.' : '';
    throw new Halted(`${kind}-failed`, `${what} failed on ${node} (${outcome.why}).${hint} ${output}`);
  }
  const fate = outcome.confirmed ? 'was ended' : 'may still be running there';
  if (outcome.kind === 'interrupted')
    throw new Halted('interrupted', `interrupted; ${what} on ${node} ${fate}. ${output}`);
  const why = `${what} on ${node} timed out after ${formatDuration(settings.timeout)}, and ${fate}`;
  throw new Halted(`${kind}-timed-out`, `${why}. ${output}`);
}

/** False if the node goes on answering from the same boot. */
async function awaitReboot(run: Run, node: string, boot: string): Promise<boolean> {
  const { nodes, settings, journal, interruption } = run;
  journal.tell('await-reboot', `${node}: waiting for it to reboot`, { node });
  const [beginning, end] = [Deadline.after(REBOOT_BEGINS_WITHIN), Deadline.after(settings.timeout)];
  const rebooted = await end.poll(async () => {
    const answer = await nodes.ask(node, NAME_BOOT);
    if ('said' in answer && answer.said !== boot) return true;
    if ('said' in answer && (beginning.passed || end.passed)) return false;
    if (interruption.now.aborted) throw new Halted('interrupted', `interrupted while ${node} was rebooting`);
    return undefined;
  }, 1000);
  if (rebooted !== undefined) return rebooted;
  throw new Halted('reboot-timed-out', `${node} was not back after ${formatDuration(settings.timeout)}`);
}

async function nameBoot({ nodes }: Run, node: string): Promise<string> {
  const answer = await nodes.ask(node, NAME_BOOT);
  if ('said' in answer) return answer.said;
  throw new Halted('no-login', `cannot reach ${node}: ${answer.error}`);
}

/** False if the cluster had changed since it was `seen`, so that the command was not begun. */
export async function runCommand(run: Run, seen: View, node: string): Promise<boolean> {
  const { lease, settings, journal } = run;
  const record = lease.read(seen.cluster);
  // A process that has since died may have begun the command.
  const begunIn = findEntry(record, node)?.boot;
  const boot = settings.reboot ? await nameBoot(run, node) : undefined;
  if (boot !== undefined && begunIn !== undefined && boot !== begunIn) {
    journal.tell('rebooted', `${node}: has rebooted since the command was begun`, { node });
    return true;
  }
  if (boot !== undefined) await avoidGateway(node);
  if (!(await lease.write(seen, { record: beginCommand(record, node, boot) }))) return false;
  if (settings.run === undefined) return true;

  journal.tell('run-command', `${node}: stopped; running the command`, { node });
  const began = journal.elapsed;
  const took = (): string => formatDuration(journal.elapsed - began);
  // sudo's PATH may lack the folder of a RAFT cluster's hold.
  const path = seen.cluster.backend === 'raft' ? 'PATH=/usr/local/sbin:$PATH; ' : '';
  const outcome = await execute(run, node, path + settings.run);
  const mayReboot = outcome.kind === 'succeeded' || (outcome.kind === 'failed' && outcome.cutOff);
  if (boot !== undefined && mayReboot && (await awaitReboot(run, node, boot))) {
    journal.tell('rebooted', `${node}: back from its reboot after ${took()}`, { node });
    return true;
  }
  requireSuccess(run, node, 'command', outcome);
  const noReboot = boot === undefined ? '' : ', and did not reboot the node';
  journal.tell('command-succeeded', `${node}: the command took ${took()}${noReboot}`, { node });
  return true;
}

export async function checkHealth(run: Run, node: string): Promise<void> {
  const { healthCommand } = run.settings;
  if (healthCommand === undefined) return;
  requireSuccess(run, node, 'health', await execute(run, node, healthCommand));
  run.journal.tell('check-health', `${node}: the health command passed`, { node });
}

export async function runChassisCommand(run: Run, host: string): Promise<void> {
  requireSuccess(run, host, 'chassis', await execute(run, host, run.settings.chassisRun ?? ''));
}
