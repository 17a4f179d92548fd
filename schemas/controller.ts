import * as z from 'zod/mini';

/** Names the file in which `baton controller` keeps the node's uptime, in seconds, for its agent to see it alive. */
export const HEARTBEAT_VARIABLE = 'BATON_HEARTBEAT_FILE';
export const HEARTBEAT_MILLISECONDS = 2000;

export const Task = z.enum(['validate', 'snapshot', 'forget']);
export type Task = z.infer<typeof Task>;

/** What one location was last seen to hold. */
export const Holdings = z.object({
  location: z.string(),
  count: z.int(),
  /** When the newest snapshot of any reason was taken, in ISO 8601. */
  newest: z.nullable(z.string()),
});
export type Holdings = z.infer<typeof Holdings>;

/** `baton controller --once TASK --json`. */
export const TaskResult = z.object({
  format: z.literal(1),
  task: Task,
  /** Milliseconds until it has something to do again. Null is never. */
  dueIn: z.nullable(z.number()),
  /** Sentences: what it changed, and how things stand. */
  done: z.array(z.string()),
  notes: z.array(z.string()),
  /** Why it did not do all that was due. */
  error: z.nullable(z.string()),
  /** From `snapshot`. */
  holdings: z.nullable(Holdings),
});
export type TaskResult = z.infer<typeof TaskResult>;

/** What a task gives back. `dueIn` is Infinity for never. */
export type Outcome = Partial<Omit<TaskResult, 'format' | 'task'>> & { dueIn: number };

/** The private node attribute that holds `Absences`, on every node that is online. */
export const absencesAttribute = (resource: string): string => `baton-absences-${resource}`;

/** The deleted nodes that Baton still has records of. Times are milliseconds since 1970. */
export const Absences = z.object({
  format: z.literal(1),
  checked: z.int(),
  nodes: z.array(z.object({ node: z.string(), since: z.int() })),
});
export type Absences = z.infer<typeof Absences>;
