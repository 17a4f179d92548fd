import { setTimeout as sleep } from 'node:timers/promises';
import { Deadline } from '../../../agents/lib/system/deadline';
import type { Wish } from '../../../schemas/claims';
import { observe } from '../../backends/pacemaker/observe';
import { type Course, judgeCourse } from './decide/plan';
import { formatDuration } from '../../core/terminal/duration';
import { steer } from '../../backends/pacemaker/claims';
import { probeWrites } from '../../backends/pacemaker/probe-writes';

const POLL_INTERVAL = 300;

async function look(resource: string, wish: Wish): Promise<Course> {
  const seen = await observe(resource);
  await steer(seen);
  const course = judgeCourse(seen.cluster, wish);
  if (course.kind !== 'arrived') return course;
  const why = await probeWrites(seen);
  // A demote that was on its way when the wish changed shows only in a later look.
  return why === undefined
    ? judgeCourse((await observe(resource)).cluster, wish)
    : { kind: 'waiting', code: 'timed-out', why };
}

/** Steers until the master that `wish` asks for takes writes, or it is clear that it will not. Never gives `waiting`. */
export async function followWish(
  resource: string,
  wish: Wish,
  { timeout, signal }: { timeout: number; signal: AbortSignal },
): Promise<Course> {
  const deadline = Deadline.after(timeout);
  for (;;) {
    const course = await look(resource, wish);
    if (course.kind !== 'waiting') return course;
    if (signal.aborted) return { kind: 'failed', code: 'interrupted', why: 'interrupted' };
    if (deadline.passed)
      return { ...course, kind: 'failed', why: `timed out after ${formatDuration(timeout)}: ${course.why}` };
    await sleep(POLL_INTERVAL);
  }
}
