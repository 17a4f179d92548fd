import * as z from 'zod/mini';
import { Ahead } from './ahead';
import { ChassisProgress } from './chassis';
import { Installation } from './installation';
import { Problem } from './member-report';

/** The record that holds the `UpdateRecord`. Only the lease's holder writes it, by compare-and-swap. */
export const updateKey = (resource: string): string => `baton-update-${resource}`;

/** The private attribute in which the holder shows that it lives. Unlike the CIB, it interrupts no transition. */
export const heartbeatAttribute = (resource: string): string => `baton-lease-${resource}`;

/** A holder that has been silent for this long has lost the lease to whoever asks for it. */
export const LEASE_MILLISECONDS = 8000;

export const UpdateKind = z.enum(['update', 'rollback', 'restart', 'schema-upgrade', 'hooks']);
export type UpdateKind = z.infer<typeof UpdateKind>;

/**
 * - out: kept out, with the command not begun
 * - running: the command was begun, so the node's software may be half updated
 * - updated: the command succeeded
 * - joined: in sync again, with the health command still to pass
 */
export const NodeState = z.enum(['waiting', 'out', 'running', 'updated', 'joined', 'done']);
export type NodeState = z.infer<typeof NodeState>;

export const NodeEntry = z.object({
  node: z.string(),
  state: NodeState,
  /** The update goes on without it. */
  deferred: z.optional(z.boolean()),
  /** The command has been begun here, at some time. */
  touched: z.optional(z.boolean()),
  /** Done without being taken out. */
  skipped: z.optional(z.boolean()),
  /** Both are observed, never requested. */
  before: z.optional(Installation),
  after: z.optional(Installation),
  /** Names the boot in which a command that reboots was begun. */
  boot: z.optional(z.string()),
  /** Hooks: until when other nodes wait for this one, in milliseconds since 1970. */
  turnEnds: z.optional(z.int()),
});
export type NodeEntry = z.infer<typeof NodeEntry>;

/** The settings that may hold a secret. */
export const COMMANDS = ['run', 'healthCommand', 'stopCommand', 'startCommand', 'chassisRun'] as const;
export type CommandName = (typeof COMMANDS)[number];

export const COMMAND_FLAGS: Record<CommandName, string> = {
  run: '--run',
  healthCommand: '--health-command',
  stopCommand: '--stop-command',
  startCommand: '--start-command',
  chassisRun: '--chassis-run',
};

/** What was asked for. Times are in milliseconds. */
export const UpdateSettings = z.object({
  /** Only a record of release 0.1.0 holds these two. */
  run: z.optional(z.string()),
  healthCommand: z.optional(z.string()),
  /** For RAFT. No record holds them. */
  stopCommand: z.optional(z.string()),
  startCommand: z.optional(z.string()),
  chassisRun: z.optional(z.string()),
  /** Which of those four were given but kept out of the record. */
  withheld: z.optional(z.array(z.enum(COMMANDS))),
  /** The id in the nodes' files that hold them. Absent if they are kept nowhere. */
  kept: z.optional(z.string()),
  order: z.optional(z.array(z.string())),
  chassisBatch: z.optional(z.int()),
  excludeChassis: z.optional(z.array(z.string())),
  reboot: z.optional(z.boolean()),
  pauseBeforeMaster: z.optional(z.boolean()),
  allowNoBackup: z.optional(z.boolean()),
  acceptDataLoss: z.optional(z.boolean()),
  sshUser: z.optional(z.string()),
  sudo: z.optional(z.boolean()),
  timeout: z.int(),
  syncTimeout: z.int(),
});
export type UpdateSettings = z.infer<typeof UpdateSettings>;

/** From one set of schemas to another, by their hashes. */
export const SetMove = z.object({ from: z.string(), to: z.string() });
export type SetMove = z.infer<typeof SetMove>;

const ByDatabase = z.record(z.string(), z.int());

/** What an update is to do, and how far it has come. All else is observed afresh before each step. */
export const UpdateRecord = z.object({
  format: z.literal(1),
  /** Random. */
  token: z.string(),
  /** The caller's name for it. */
  id: z.optional(z.string()),
  kind: UpdateKind,
  by: z.string(),
  /** ISO 8601, as is `finished`. */
  began: z.string(),
  finished: z.optional(z.string()),
  settings: UpdateSettings,
  nodes: z.array(NodeEntry),
  /** The set of schemas that was live when it began. */
  liveBefore: z.optional(z.string()),
  /** The keys of the failed actions that are not this run's doing. */
  oldFailures: z.array(z.string()),
  /** Since a node was last taken out, or the run was resumed. */
  handOvers: z.int(),
  /** The last move that passed a rehearsal, whether that was the last step taken, and each database's time. */
  rehearsed: z.optional(z.extend(SetMove, { fresh: z.boolean(), milliseconds: z.optional(ByDatabase) })),
  consented: z.optional(SetMove),
  /** RAFT: the set of schemas that Baton has begun to convert to. */
  converting: z.optional(z.string()),
  /** RAFT: the usual election timers, for as long as they may be raised. */
  timers: z.optional(ByDatabase),
  /** RAFT: something else has converted the cluster. */
  movedUnasked: z.optional(z.boolean()),
  /** RAFT: the last sets of schemas that Baton has converted from. Each record passes them on to the next. */
  left: z.optional(z.array(z.string())),
  /** The last request to a backup, since a node was last accepted. The agents read it. */
  ahead: z.optional(Ahead),
  chassis: z.optional(ChassisProgress),
  halted: z.optional(Problem),
  /** The process that is at work. `since` is in milliseconds since 1970. */
  lease: z.optional(z.object({ token: z.string(), host: z.string(), since: z.int() })),
});
export type UpdateRecord = z.infer<typeof UpdateRecord>;

/** The record, with the last heartbeat of its lease by the holder's clock. */
export interface ObservedUpdate {
  record: UpdateRecord;
  heartbeat?: number;
}
