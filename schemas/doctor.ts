import * as z from 'zod/mini';
import { Finding } from './status';

// `baton doctor --json`. Every field is always there.

export const Check = z.enum([
  'fencing',
  'resource',
  'monitors',
  'vip',
  'pins',
  'timeouts',
  'units',
  'peer-ports',
  'selinux',
  'versions',
  'certificates',
  'disk',
]);
export type Check = z.infer<typeof Check>;

export const Unchecked = z.object({ check: Check, node: z.nullable(z.string()), why: z.string() });
export type Unchecked = z.infer<typeof Unchecked>;

export const Diagnosis = z.object({
  resource: z.string(),
  agent: z.enum(['baton', 'stock']),
  /** In the order in which to mend them. */
  findings: z.array(z.extend(Finding, { check: Check })),
  /** What could not be checked, or only in part. */
  unchecked: z.array(Unchecked),
  /** The checks that were made in full and found nothing. */
  passed: z.array(Check),
});
export type Diagnosis = z.infer<typeof Diagnosis>;
