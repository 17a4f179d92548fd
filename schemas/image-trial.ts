import * as z from 'zod/mini';
import { MemberRequest } from './adoption';
import { Problem } from './member-report';

// What `baton adopt` and the `baton` in a bundle's new image say to each other.

export const TrialRequest = z.extend(MemberRequest, {
  /** The stock agent's provider. */
  provider: z.string().check(z.regex(/^\w[\w.-]*$/)),
  /** Every host's peer address. Given, the peer ports are tried, and nothing else. */
  addresses: z.optional(z.record(z.string(), z.string())),
});
export type TrialRequest = z.infer<typeof TrialRequest>;

export const TrialAnswer = z.object({
  format: z.literal(1),
  problems: z.array(Problem),
  address: z.optional(z.string()),
  hasStockAgent: z.optional(z.boolean()),
  databases: z.array(
    z.object({
      file: z.string(),
      /** The file that a server of `file` holds open, and its device and inode if it is there. */
      lock: z.string(),
      lockId: z.optional(z.string()),
      schemaFile: z.string(),
      schemaSha256: z.optional(z.string()),
    }),
  ),
});
export type TrialAnswer = z.infer<typeof TrialAnswer>;
