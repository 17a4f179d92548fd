import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import * as z from 'zod/mini';
import { CommandError, Exit } from '../core/exit';
import { ENVIRONMENT } from './layout';
import { identifyProcess, ProcessId } from './process-id';
import { claimName, endLab, type LabRecord, recordFile, updateRecord } from './registry';
import { isServer, type Systems } from './system';

interface Launched {
  record: LabRecord & { hub: ProcessId };
  /** Lets the lab outlive this process. */
  release: () => Promise<void>;
}

/** The folder for a lab's cgroup2 group, beneath this process's own. Each server's systemd gets a group in it. */
function chooseCgroup(lab: string): string {
  const mount = /^\S+ (\S+) cgroup2 /m.exec(readFileSync('/proc/self/mounts', 'utf8'))?.[1];
  const own = /^0::(.*)$/m.exec(readFileSync('/proc/self/cgroup', 'utf8'))?.[1];
  if (mount === undefined || own === undefined)
    throw new CommandError(Exit.refused, 'server nodes need cgroup2, and it is not mounted here');
  return join(mount, own, `baton-lab-${lab}`);
}

/**
 * Starts the hub, and resolves once it has made the nodes' disks. The hub ends when its standard input
 * does, so the lab goes with this process however that ends.
 */
export async function launchHub(
  wanted: Pick<LabRecord, 'name' | 'nodes' | 'chassis' | 'lasting' | 'raft'>,
  dist: string,
  { first, next }: Systems,
): Promise<Launched> {
  const record: LabRecord = { format: 1, ...wanted, creator: z.parse(ProcessId, identifyProcess('self')) };
  const cgroup = isServer(first) ? { LAB_CGROUP: chooseCgroup(record.name) } : {};
  claimName(record);
  const hub = [
    process.execPath,
    join(dist, 'lab/hub.cjs'),
    String(record.nodes),
    String(record.chassis ?? 0),
    first,
  ];
  if (next !== undefined) hub.push(next);
  // Not execa, which would hold this process open for as long as the lab is up.
  const keeper = spawn('/bin/sh', [join(dist, 'lab/keeper.sh'), recordFile(record.name), ...hub], {
    cwd: '/',
    env: { ...ENVIRONMENT, ...cgroup },
    detached: true,
  });
  const closed = once(keeper, 'close');
  let complaint = '';
  keeper.stderr.on('data', (chunk: Buffer) => (complaint += chunk.toString()));
  keeper.stdin.on('error', (error) => (complaint += error.message));
  record.keeper = keeper.pid === undefined ? undefined : identifyProcess(keeper.pid);
  updateRecord(record);

  for await (const line of createInterface(keeper.stdout)) {
    const ready = { ...record, hub: z.parse(ProcessId, JSON.parse(line)) };
    updateRecord(ready);
    keeper.unref();
    for (const pipe of [keeper.stdin, keeper.stdout, keeper.stderr]) (pipe as Socket).unref();
    return { record: ready, release: () => new Promise((resolve) => keeper.stdin.end('stay\n', resolve)) };
  }
  await closed;
  await endLab(record);
  const hint = /not permitted|permission denied/i.test(complaint)
    ? '\nThe lab needs the right to make namespaces and mounts; a container has it only when privileged.'
    : '';
  throw new Error(`the lab did not start: ${complaint.trim() || 'its hub was killed'}${hint}`);
}
