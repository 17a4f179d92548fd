import { isDeepStrictEqual } from 'node:util';
import type { Observed } from '../../../lib/protocol/observed';
import { runFile } from '../../../lib/system/run-folder';
import { mayNewsWait } from '../../rules/hand-over';
import type { Attributes } from '../../rules/report';
import type { Member } from '../member';
import { invalidateObservations, type Review } from '../observe/cluster';

/** Which parts differ from what the CIB has. */
export function findChanged(
  { report, score }: Attributes,
  published: Observed['published'] | undefined,
): Record<keyof Attributes, boolean> {
  const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));
  return {
    report: !isDeepStrictEqual(plain(report), plain(published?.report)),
    score: score !== published?.score,
  };
}

/** A hand-over has ended by then, or is waiting for something. */
const HOLD_MILLISECONDS = 5000;

/** Rule 8: whether a backup is to leave its news and its step for a later look. The caller holds the lock. */
export function holdsBack(member: Member, { observed, step, attributes }: Review): boolean {
  const { files, clock } = member;
  const mark = runFile(member, 'holding-back');
  if (!mayNewsWait(observed, step, attributes)) {
    files.remove(mark);
    return false;
  }
  if (!files.exists(mark)) files.write(mark, '');
  return Math.abs(clock.now() - files.stat(mark).mtimeMs) < HOLD_MILLISECONDS;
}

/**
 * Writes what differs from `published`, or everything if that is left out, and says whether it wrote.
 * Every write interrupts Pacemaker's transition, so an unchanged member writes nothing.
 */
export async function publish(
  member: Member,
  { report, score }: Attributes,
  published?: Observed['published'],
): Promise<boolean> {
  const { spec, store, deadline, log } = member;
  const { report: newReport, score: newScore } = findChanged({ report, score }, published);
  if (newReport || newScore) invalidateObservations(member);
  // Status sends an operator to the log, which is to show when each problem began.
  for (const { code, why } of report.problems)
    if (!published?.report?.problems.some((known) => known.why === why)) log.info(`${code}: ${why}`);
  // Replication never flushes, and the master raises the floor on the word of this report.
  if (newReport)
    for (const { file } of spec.databases.filter((each) => member.files.exists(each.file)))
      member.files.flush(file);
  await Promise.all([
    newReport && store.writeReport(report, deadline),
    newScore && store.writeScore(score, deadline),
  ]);
  return newReport || newScore;
}
