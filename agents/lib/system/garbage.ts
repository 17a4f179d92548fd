import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const ALLOWANCE = 2 * 1024 * 1024;

let streamed = 0;
let collect: ((options: { type: 'minor' }) => void) | undefined;

/**
 * Call it for each chunk of a long stream. Chunks lie outside V8's heap, which lets some 40 MB of spent ones
 * pile up before it looks. A collection of the young generation frees them, in under a millisecond.
 */
export function noteStreamed(bytes: number): void {
  streamed += bytes;
  if (streamed < ALLOWANCE) return;
  streamed = 0;
  if (!collect) {
    // Each collection would count towards a larger young generation, which the rest of the command then fills.
    setFlagsFromString('--semi-space-growth-factor=1');
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('gc') as NonNullable<typeof collect>;
  }
  collect({ type: 'minor' });
}
