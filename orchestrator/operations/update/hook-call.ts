import { hostname } from 'node:os';
import type { HookResult } from '../../../schemas/hook';
import { findMaster } from '../../../schemas/observed';
import { type Backend, requireMember } from '../../core/backend';
import { CommandError, describeFailure, Exit } from '../../core/exit';
import { newToken } from '../../core/lease';
import { describeUpdate } from '../../core/update/decide/describe';
import { findEntry, listLeft } from '../../core/update/decide/entries';
import { listInstalledChanges } from '../../core/update/decide/installed';
import { findUnfinished } from '../../core/update/decide/record';
import type { Login } from '../../nodes/ssh';
import { isRemote } from '../../nodes/tools';
import { afterUpdate, beforeUpdate, type HookOutcome } from './hooks';
import type { Journal } from './journal';
import { checkOwnNode } from './preflight';

/** The record needs one, though a hook runs no command. */
const COMMAND_TIMEOUT = 30 * 60_000;

export interface HookOptions extends Login {
  node?: string;
  id?: string;
  skip?: boolean;
  defer?: string[];
  allowNoBackup?: boolean;
  timeout: number;
  syncTimeout: number;
  hold?: number;
  snapshot?: boolean;
  dryRun?: boolean;
  resource?: string;
}

interface Call extends HookOptions {
  hook: HookResult['hook'];
  backend: Backend;
  by: string;
  journal: Journal;
  /** Is given the whole result, of a failure too. */
  report?: (result: HookResult) => void;
}

/** What is known of the call so far, for a failure to tell of. */
type Subject = Pick<HookResult, 'resource' | 'node'>;

async function carryOut(call: Call, subject: Subject): Promise<HookOutcome> {
  const { hook, backend, journal, by, id, skip, defer = [], allowNoBackup, syncTimeout, hold = 0 } = call;
  backend.requireLive('a hook');
  if (isRemote() && call.node === undefined)
    throw new CommandError(Exit.usage, 'with --via, name the node with --node');
  const own = await backend.findOwnNode(`baton hook ${hook} --node ${call.node ?? hostname()}`);
  const node = (subject.node = call.node ?? own);
  const seen = await backend.observe(call.resource);
  const resource = (subject.resource = seen.cluster.resource);
  for (const each of [node, ...defer]) requireMember(seen.cluster, each);
  if (hook === 'before-update' && node === own) await checkOwnNode(backend.checkNode(seen), node);

  const settings = { allowNoBackup, timeout: COMMAND_TIMEOUT, syncTimeout };
  return (hook === 'before-update' ? beforeUpdate : afterUpdate)({
    backend,
    resource,
    request: { kind: 'hooks', token: newToken(), id, by, settings, defer, node, hold, skip },
    journal,
    timeout: call.timeout,
    dryRun: call.dryRun,
    snapshot: call.snapshot ? { sshUser: call.sshUser, sudo: call.sudo } : undefined,
  });
}

async function describeResult(
  { hook, backend }: Call,
  subject: Subject,
  outcome: HookOutcome,
): Promise<HookResult> {
  const cluster =
    subject.resource === null
      ? undefined
      : (await backend.observe(subject.resource).catch(() => undefined))?.cluster;
  const unfinished = cluster && findUnfinished(cluster);
  const { before, after } = (cluster?.update && findEntry(cluster.update.record, subject.node ?? '')) ?? {};
  return {
    ...subject,
    hook,
    ...outcome,
    master: (cluster && findMaster(cluster)?.node) ?? null,
    finished: cluster !== undefined && !unfinished,
    left: unfinished ? listLeft(unfinished) : [],
    changes: before && after ? listInstalledChanges(before, after) : [],
    remedy: (cluster && describeUpdate(cluster)?.remedy?.command) ?? null,
  };
}

export async function runHook(call: Call): Promise<HookOutcome> {
  const subject: Subject = { resource: null, node: call.node ?? null };
  try {
    const outcome = await carryOut(call, subject);
    call.report?.(await describeResult(call, subject, outcome));
    return outcome;
  } catch (error) {
    const { outcome, code, why } = describeFailure(error);
    const changed = call.journal.hasTold('keep-out', 'put-back', 'let-in', 'hand-over');
    call.report?.(await describeResult(call, subject, { outcome, changed, code, why }));
    throw error;
  }
}
