// Mends use Pacemaker's own tools: they are the same in every version, and honour CIB_file.

export interface Step {
  words: string[];
  /** Where it must run as root, if not wherever Pacemaker's tools do. */
  node?: string;
  /** A file of the operator's that it reads. */
  input?: string;
}

/** Each step runs if the one before it succeeded. */
export type Mend = Step[];

export const run = (...words: string[]): Mend => [{ words }];
export const runOn = (node: string, ...words: string[]): Mend => [{ node, words }];
