import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Deadline, TimeoutError } from './deadline';
import { runTool } from './run-tool';

/**
 * Takes an exclusive lock and gives the function that releases it. flock(1) locks the descriptor that
 * it shares with this process, so the lock outlives flock and vanishes if this process is killed.
 */
export async function takeLock(file: string, deadline: Deadline): Promise<() => void> {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const descriptor = openSync(file, 'a', 0o600);
  try {
    await runTool('flock', ['--exclusive', '3'], deadline, { descriptor });
  } catch (error) {
    closeSync(descriptor);
    throw error instanceof TimeoutError
      ? new TimeoutError('earlier work on this member has not ended')
      : error;
  }
  return () => closeSync(descriptor);
}
