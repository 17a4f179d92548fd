import type { Observed } from '../../../schemas/observed';
import { findUpdateClaim } from '../../core/decide/claims';
import { listKeptOut } from '../../core/decide/members';
import { Refusal, refuseIf } from '../../core/exit';
import { awaitFreeLease } from '../../core/lease';
import { confirm } from '../../core/terminal/confirm';
import { findEntry } from '../../core/update/decide/entries';
import { findUnfinished, nameUpdate, refuseUnread } from '../../core/update/decide/record';
import { Nodes } from '../../nodes/nodes';
import { listRaftAdditions, recallSettings, undoOnRaft, warnOfRelease } from './abort-raft';
import { restorePins } from './chassis/pins';
import { forgetCommands } from './kept-commands';
import { awaitMajority } from './raft-actions';
import { steerNorthds } from './new-northd';
import type { Call } from './proposal';

function listAdditions(cluster: Observed): string[] {
  const record = findUnfinished(cluster);
  const keptOut = listKeptOut(cluster).map(({ id, node }) => {
    const doubtful = !record || findEntry(record, node)?.state !== 'out';
    return `the constraint ${id}: ${node} starts again${doubtful ? ', and may be promoted, however far the command came there' : ''}`;
  });
  return [
    ...(record ? [`the record of ${nameUpdate(record)} at ${record.began}`] : []),
    ...keptOut,
    ...(findUpdateClaim(cluster) ? ["the update's claim on the master"] : []),
    ...(record?.consented ? ['the consent to convert'] : []),
  ];
}

/** A heartbeat needs Pacemaker, which the command may have stopped. So a silent update may be in mid-install. */
async function refuseMidCommand(cluster: Observed): Promise<void> {
  const record = findUnfinished(cluster);
  if (!record?.lease || record.kind === 'hooks') return;
  for (const { node } of record.nodes.filter(({ state }) => state === 'running')) {
    if (!(await new Nodes(record.settings).isRunningCommand(node))) continue;
    const why = `the update's command is still running on ${node}; wait for it, or end baton on ${record.lease.host}`;
    throw new Refusal({ code: 'update-running', why });
  }
}

/** Removes what an update added to the cluster. No node's software, and no schema, goes back. */
export async function abort(call: Call): Promise<void> {
  const { backend, request, journal, dryRun, yes } = call;
  const { store } = backend;
  const view = await awaitMajority(
    backend,
    await backend.observe(call.resource),
    journal,
    request.settings.syncTimeout,
  );
  const { cluster: first } = view;
  const { resource, raft } = first;
  refuseIf(refuseUnread(first));
  const dead = await awaitFreeLease(backend, first);
  const additions = raft ? listRaftAdditions(first) : listAdditions(first);
  if (additions.length === 0) {
    journal.finish('No update is unfinished. Nothing was changed.');
    return;
  }
  backend.requireLive('an abort');
  const lines = [
    'To be removed:',
    ...additions.map((line) => `  ${line}`),
    ...(findUnfinished(first)?.chassis?.changedPins
      ? ["  Baton's pins on the chassis, but for those that keep an old one from a newer northd"]
      : []),
    "Every node's software stays as it is; baton rollback puts the old one back.",
  ];
  journal.show('plan', lines, { resource, kind: 'abort', steps: [] });
  const settings = raft && (await recallSettings(first, call));
  if (raft) journal.warn(...warnOfRelease(first));
  if (dryRun) return;
  await confirm('Abort the update?', { yes });
  await refuseMidCommand(first);

  const shown = findUnfinished(first);
  const entry = { resource, what: 'baton update --abort', why: 'to give the update up' };
  await store.recordOutcome(entry, async () => {
    if (shown?.chassis?.changedPins) {
      const earlier = { ...shown.settings, ...request.typed };
      const context = { backend, nodes: new Nodes(earlier), journal, settings: earlier };
      journal.warn(...(await restorePins(context, view, shown.chassis)));
    }
    if (shown) await steerNorthds(call, view, shown, []);
    const lease = settings && (await undoOnRaft(call, view, dead, settings));
    await store
      .change(resource, (seen) => {
        const record = findUnfinished(seen.cluster);
        lease?.read(seen.cluster);
        const changes = [
          ...(raft && !record ? [] : listKeptOut(seen.cluster)).flatMap(({ node }) =>
            backend.bringBack(seen, node),
          ),
          ...(record?.consented ? backend.allowConversion(seen, undefined) : []),
          ...(record ? store.put(seen, undefined) : []),
        ];
        if (lease !== undefined || changes.length === 0 || JSON.stringify(record) === JSON.stringify(shown))
          return changes;
        throw new Refusal({ code: 'changed', why: 'the update has gone on since this was shown' });
      })
      .finally(() => lease?.drop());
    if (findUpdateClaim(first)) await backend.endHandOver(resource);
    if (shown) journal.warn(...(await forgetCommands(first, shown.settings)));
    journal.finish('The update is aborted.');
    return 'aborted';
  });
}
