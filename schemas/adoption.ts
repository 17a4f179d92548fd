import * as z from 'zod/mini';
import { Problem } from './member-report';
import { Position } from './position';

export const AgentKind = z.enum(['baton', 'stock']);
export type AgentKind = z.infer<typeof AgentKind>;

/** The record that holds an `Adoption` as JSON. */
export const adoptionKey = (resource: string): string => `baton-adoption-${resource}`;

/** What adoption did to the resource's operations and meta attributes, for `--revert` to undo. */
export const Undo = z.object({
  /** Ids of the CIB. */
  added: z.array(z.string()),
  changed: z.array(
    z.object({ id: z.string(), attribute: z.string(), was: z.optional(z.string()), now: z.string() }),
  ),
});
export type Undo = z.infer<typeof Undo>;

/** A change of agent that is under way, or the adoption that was finished last. */
export const Adoption = z.object({
  format: z.literal(1),
  /** Names the run that may act. A later run takes over by replacing it. */
  token: z.string(),
  towards: AgentKind,
  /**
   * - holding: the resource is in maintenance, and no server has been touched
   * - changing: the members may be in any state between the two agents
   */
  stage: z.enum(['holding', 'changing', 'finished']),
  /** The node that served when the changes began. Pacemaker forgets it for a moment. */
  master: z.optional(z.string()),
  /** The stock agent's provider. */
  provider: z.string(),
  /** From `--param`, until they are in the resource. */
  parameters: z.record(z.string(), z.string()),
  undo: z.optional(Undo),
});
export type Adoption = z.infer<typeof Adoption>;

/** `baton adopt --json`. With --dry-run, `agent`, `changed` and `steps` say what the real run would. */
export const AdoptResult = z.object({
  resource: z.string(),
  agent: AgentKind,
  changed: z.boolean(),
  /** Whether it ended with a master, and every member that may run as its backup. */
  converged: z.boolean(),
  master: z.nullable(z.string()),
  /** The name of the snapshot that was taken first. */
  snapshot: z.nullable(z.string()),
  steps: z.array(z.string()),
});
export type AdoptResult = z.infer<typeof AdoptResult>;

// What `baton adopt` and the `baton` of each node say to each other.

export const NodeStep = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('inspect'), provider: z.string() }),
  /** Every node's peer address, this one's included. */
  z.object({ kind: z.literal('try-ports'), addresses: z.record(z.string(), z.string()) }),
  z.object({ kind: z.literal('stand-down'), token: z.string() }),
  z.object({ kind: z.literal('take-over'), token: z.string() }),
  z.object({ kind: z.literal('give-back'), token: z.string() }),
]);
export type NodeStep = z.infer<typeof NodeStep>;

/** Which member a request is about. */
export const MemberRequest = z.object({
  format: z.literal(1),
  resource: z.string().check(z.regex(/^[^./][^/]*$/)),
  node: z.string(),
  parameters: z.record(z.string(), z.string()),
});
export type MemberRequest = z.infer<typeof MemberRequest>;

export const NodeRequest = z.extend(MemberRequest, { step: NodeStep });
export type NodeRequest = z.infer<typeof NodeRequest>;

export const NodeAnswer = z.object({
  format: z.literal(1),
  problems: z.optional(z.array(Problem)),
  address: z.optional(z.string()),
  /** By database key. The schemas are given by their hashes. */
  servers: z.optional(
    z.record(
      z.string(),
      z.object({
        state: z.enum(['stopped', 'read-only', 'writable']),
        live: z.optional(z.string()),
        installed: z.optional(z.string()),
        /** The inactivity probe of the stock agent's Connection row. */
        probe: z.optional(z.int()),
      }),
    ),
  ),
  positions: z.optional(z.record(z.string(), Position)),
});
export type NodeAnswer = z.infer<typeof NodeAnswer>;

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

/** A server that is giving or taking a large copy answers nothing meanwhile. */
export const STEP_MILLISECONDS = 90_000;
