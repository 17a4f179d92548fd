/** A conversion takes 3 to 22 times a file's size, by what its rows hold. */
const AMPLE = { timesFile: 32, baseBytes: 16 << 20 };

/**
 * The memory that each conversion may take if all run side by side, and their servers compact for them, as is quickest.
 * Undefined if memory is too tight for that: nothing bounds a server.
 */
export function shareMemory(spareBytes: number, fileBytes: number[]): number | undefined {
  const share = spareBytes / fileBytes.length;
  return fileBytes.every((bytes) => share >= bytes * AMPLE.timesFile + AMPLE.baseBytes) ? share : undefined;
}
