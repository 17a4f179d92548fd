// All that a lab keeps on the host is one small file, which says which processes are the lab's.
import { linkSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import * as z from 'zod/mini';
import { Deadline } from '../../agents/lib/system/deadline';
import { codeOf } from '../../agents/lib/system/errors';
import { readIfThere } from '../../agents/lib/system/files';
import { readRecord, valueOf } from '../../schemas/record';
import { CommandError, Exit, UsageError } from '../core/exit';
import { isRunning, killProcess, ProcessId } from './process-id';

const LabRecord = z.object({
  format: z._default(z.literal(1), 1),
  name: z.string(),
  nodes: z.int(),
  chassis: z.optional(z.int()),
  /** Set if the nodes were set up as a RAFT cluster, and not for Pacemaker. */
  raft: z.optional(z.object({ tls: z.boolean() })),
  creator: ProcessId,
  /** The lab outlives its creator. */
  lasting: z.boolean(),
  /** Waits on the host for the lab's last process, then removes this record. */
  keeper: z.optional(ProcessId),
  /** Every process of the lab ends with this one. */
  hub: z.optional(ProcessId),
});
export type LabRecord = z.infer<typeof LabRecord>;

const NAME = /^[a-z0-9][a-z0-9-]{0,31}$/;

export function checkName(name: string): void {
  if (NAME.test(name)) return;
  throw new UsageError(
    `a lab's name is 1 to 32 lower-case letters, digits or inner hyphens, not ${JSON.stringify(name)}`,
  );
}

export function recordFile(name: string): string {
  checkName(name);
  return `/run/baton-lab-${name}.json`;
}

export function findRecord(name: string): LabRecord | undefined {
  return valueOf(readRecord(LabRecord, readIfThere(recordFile(name))));
}

export function listRecords(): LabRecord[] {
  return readdirSync('/run').flatMap((file) => {
    const name = /^baton-lab-(.*)\.json$/.exec(file)?.[1] ?? '';
    return (NAME.test(name) ? findRecord(name) : undefined) ?? [];
  });
}

function publish(record: LabRecord, putInPlace: (draft: string, file: string) => void): void {
  const file = recordFile(record.name);
  const draft = `${file}.${process.pid}`;
  try {
    writeFileSync(draft, JSON.stringify(record));
    putInPlace(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Of two that claim one name at once, one is refused. */
export function claimName(record: LabRecord): void {
  try {
    publish(record, linkSync);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
    throw new CommandError(
      Exit.refused,
      `a lab named ${record.name} is already up; end it with: baton lab down --name ${record.name}`,
    );
  }
}

export function updateRecord(record: LabRecord): void {
  publish(record, renameSync);
}

/** Resolves once no process of the lab is left. */
export async function endLab({ name, creator, keeper, hub }: LabRecord): Promise<void> {
  killProcess(hub);
  if (!(await Deadline.after(30_000).until(() => !isRunning(hub) && !isRunning(keeper)))) {
    throw new Error(`lab ${name} did not end: process ${keeper?.pid ?? '?'} still waits for it`);
  }
  // The name may belong to a new lab by now.
  const now = findRecord(name);
  if (now?.creator.pid === creator.pid && now.keeper?.pid === keeper?.pid) {
    rmSync(recordFile(name), { force: true });
  }
}

/** Ends the labs whose run was killed, and gives their names. */
export async function sweepLabs(): Promise<string[]> {
  const abandoned = listRecords().filter(
    ({ creator, lasting, hub }) => !isRunning(creator) && !(lasting && isRunning(hub)),
  );
  await Promise.all(abandoned.map(endLab));
  return abandoned.map(({ name }) => name);
}

/**
 * A lab ends with its creator anyway, a moment after it. This makes an interrupted command wait for that.
 * It blocks, so that the work under way does not go on to report the lab's end as its own failure.
 */
export function endOwnLabsWhenInterrupted(): void {
  const endThenDie = (signal: NodeJS.Signals): void => {
    const own = listRecords().filter(({ creator }) => creator.pid === process.pid && isRunning(creator));
    const deadline = Deadline.after(10_000);
    for (const { hub, keeper } of own) {
      killProcess(hub);
      while (hub && isRunning(keeper) && !deadline.passed)
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
    process.kill(process.pid, signal);
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.once(signal, endThenDie);
}
