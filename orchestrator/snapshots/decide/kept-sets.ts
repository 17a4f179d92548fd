/** A member keeps each database's file as that one's turn comes, which may be a large copy later. */
const LONGEST_GAP = 10 * 60_000;

export interface Kept {
  key: string;
  /** The time with which its name begins. */
  stamp: string;
  /** When it was kept, and when it was last written, in milliseconds. */
  time: number;
  written: number;
}

/** Whether `file` was still in use after `other` had been kept. A copy's own date is later than its name, and says nothing. */
const outlived = (file: Kept, other: Kept): boolean => file.written <= file.time && file.written > other.time;

/** Joins the files of one shelf into the sets that were kept together: the nearest in time first, one of each database. */
function joinKept<File extends Kept>(files: File[]): File[][] {
  const sets = files.toSorted((a, b) => a.time - b.time).map((file) => [file]);
  for (;;) {
    const gaps = sets.slice(1).map((later, index) => {
      const earlier = sets[index] ?? [];
      const clash = later.some((file) =>
        earlier.some((other) => file.key === other.key || outlived(file, other)),
      );
      return clash ? Infinity : (later[0]?.time ?? 0) - (earlier.at(-1)?.time ?? 0);
    });
    const least = Math.min(...gaps);
    if (least > LONGEST_GAP) return sets;
    const index = gaps.indexOf(least);
    sets.splice(index, 2, sets.slice(index, index + 2).flat());
  }
}

type Named = Pick<Kept, 'key' | 'stamp'>;

/** The sets that the member has `reported` stay as they are, since status has the operator compare and delete them by name. */
export function groupKept<File extends Kept>(files: File[], reported: Named[][]): File[][] {
  const find = ({ key, stamp }: Named): File[] =>
    files.filter((file) => file.key === key && file.stamp === stamp);
  const sets = reported.map((set) => set.flatMap(find)).filter((set) => set.length > 0);
  const taken = new Set(sets.flat());
  return [...sets, ...joinKept(files.filter((file) => !taken.has(file)))];
}
