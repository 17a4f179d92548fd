import { findMaster, type Observed } from '../../../schemas/observed';
import type { UpdateRecord } from '../../../schemas/update-record';
import type { Change, View } from '../../core/backend';
import { warnOfJump } from '../../core/decide/ovn-releases';
import { describeFailure, Halted } from '../../core/exit';
import { LeaseLost } from '../../core/lease';
import { findEntry, listDone } from '../../core/update/decide/entries';
import { findInstallation, listInstalledChanges } from '../../core/update/decide/installed';
import { MOVED_UNASKED } from '../../core/update/decide/raft-findings';
import { findUser } from '../../nodes/tools';
import { advance } from './decide/next-record';
import type { Action, ServerAction } from './decide/step';
import { steerNorthds } from './new-northd';
import { checkHealth, runCommand } from './node-command';
import { rehearseConversion } from './rehearse';
import type { Run } from './run';

function tellInstalled({ journal }: Run, record: UpdateRecord, cluster: Observed, node: string): void {
  const [before, after] = [findEntry(record, node)?.before, findInstallation(cluster, node)];
  const changes = before && after && listInstalledChanges(before, after);
  const same = 'the installed schemas and versions are as before';
  const unchanged = record.kind === 'restart' ? 'restarted' : `the command changed nothing: ${same}`;
  const news = changes ? changes.join(', ') || unchanged : 'what it had installed before is unknown';
  journal.tell('accept', `${node}: in sync; ${news}`, { node, changes: changes ?? null, installed: after });
  const isFirst = listDone(record).length === 0 && record.kind !== 'rollback';
  const jump = isFirst && warnOfJump(before?.versions.northd ?? '', after?.versions.northd ?? '');
  if (jump) journal.warn(jump);
}

async function rehearseOn(
  run: Run,
  seen: View,
  node: string,
  backwards: boolean,
): Promise<Record<string, number>> {
  run.journal.tell('rehearse', `rehearsing the conversion to the schemas of ${node}, on a copy`, { node });
  const { kind } = run.lease.read(seen.cluster);
  const successor = seen.cluster.backend === 'raft' ? undefined : node;
  const conversion = { kind, target: { node }, successor, backwards, signal: run.interruption.soon };
  const { rehearsal, problem } = await rehearseConversion(run, seen, conversion);
  if (problem) throw new Halted(problem.code, problem.why);
  return Object.fromEntries(rehearsal.databases.map(({ key, milliseconds }) => [key, milliseconds]));
}

/** False if the cluster had changed since it was `seen`, so that nothing was done. */
export async function perform(run: Run, seen: View, action: Exclude<Action, ServerAction>): Promise<boolean> {
  const { backend, lease, journal, settings } = run;
  const { cluster } = seen;
  const { resource } = cluster;
  const record = lease.read(cluster);
  const { kind, ...fields } = action;
  const commit = async (sentence: string, changes: Change[] = []): Promise<boolean> => {
    const done = await lease.write(seen, { record: advance(record, action, cluster), changes });
    if (done && sentence) journal.tell(kind, sentence, fields);
    return done;
  };
  const note = async (done: Action = action, timeout = settings.syncTimeout): Promise<boolean> => {
    await lease.amend((latest) => ({ record: advance(latest, done, cluster) }), timeout);
    return true;
  };

  // Before the step is on record, so that a kill cannot skip it.
  if (kind === 'keep-out' || kind === 'accept')
    await steerNorthds(run, seen, advance(record, action, cluster));

  switch (action.kind) {
    case 'keep-out':
      return commit(`${action.node}: stopping the member`, backend.takeOut(seen, action.node));
    case 'put-back':
      await backend.startMember(seen, action.node, settings);
      return commit(`${action.node}: put back, to be updated later`, backend.bringBack(seen, action.node));
    case 'run-command':
      if (!(await runCommand(run, seen, action.node))) return false;
      return note(action, 0).catch(async (error: unknown) => {
        if (error instanceof LeaseLost) throw error;
        // A RAFT cluster that has lost another member meanwhile takes no write, not even this, until that one is back.
        await backend.startMember(seen, action.node, settings);
        return note();
      });
    case 'clear-failures':
      await backend.clearFailures(cluster, action.node);
      journal.tell(kind, `${action.node}: cleared the failed start of ${resource}`, fields);
      return true;
    case 'let-in':
      return commit(`${action.node}: starting the member`, backend.bringBack(seen, action.node));
    case 'accept':
      if (!(await commit(''))) return false;
      tellInstalled(run, record, cluster, action.node);
      return true;
    case 'check-health':
      await checkHealth(run, action.node);
      return note();
    case 'rehearse':
      try {
        return await note({
          ...action,
          milliseconds: await rehearseOn(run, seen, action.node, action.backwards),
        });
      } catch (error) {
        // An election that has fallen into it is for the planner to outwait.
        if (cluster.backend === 'raft' && describeFailure(error).code === 'no-master') return false;
        throw error;
      }
    case 'skip':
      return commit(`${action.nodes.join(', ')}: had the new software from the start`);
    case 'note-move':
      if (!(await commit(''))) return false;
      journal.warn({ code: 'schema-moved', why: MOVED_UNASKED });
      return true;
    case 'begin-conversion': {
      const keys = Object.keys(action.timers).join(' and ');
      return commit(keys && `raising the election timer of ${keys} above the rehearsed stall`);
    }
    case 'forget-timers':
      return commit('the election timers are as before');
    case 'consent':
      return commit(
        'recorded the consent to convert at the next promotion',
        backend.allowConversion(seen, { format: 1, kind: 'move', ...action.move, by: findUser() }),
      );
    case 'bypass':
      return commit(`${action.node}: following the master itself, so that its upstream can be taken out`);
    case 'convert-ahead':
      return commit(`${action.node}: converting ahead, while the master still serves`);
    case 'withdraw-ahead':
      return commit(`${action.node} cannot copy ahead, so the update goes on without that: ${action.why}`);
    case 'hand-over': {
      const { from, to } = action;
      if (!(await commit(''))) return false;
      await backend.handOver(resource, { from, to, lifetime: settings.syncTimeout });
      journal.tell(kind, `handing the master over from ${from} to ${to}`, fields);
      return true;
    }
    case 'end-hand-over': {
      await backend.endHandOver(resource);
      const master = findMaster(cluster)?.node ?? null;
      journal.tell(kind, `the master is on ${master ?? 'no node'}; released the update's claim`, { master });
      return true;
    }
  }
}
