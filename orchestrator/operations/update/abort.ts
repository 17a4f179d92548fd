import type { Observed } from '../../../schemas/observed';
import { updateKey } from '../../../schemas/update-record';
import { releaseClaim } from '../../backends/pacemaker/claims';
import { patchCib, untilPatched } from '../../backends/pacemaker/cib';
import { requireLiveCluster, requireQuorum } from '../../backends/pacemaker/live';
import { observe } from '../../backends/pacemaker/observe';
import { Refusal } from '../../core/exit';
import { recordOutcome } from '../../backends/pacemaker/history/record';
import { confirm } from '../../core/terminal/confirm';
import { consenting, deletingStored, lettingIn } from '../../backends/pacemaker/changes';
import type { Call } from './start';
import { findEntry } from '../../core/update/decide/entries';
import { findUnfinished } from '../../core/update/decide/record';
import { CLAIM } from '../../core/update/decide/step';
import { forgetCommands } from './kept-commands';
import { awaitVacancy } from '../../backends/pacemaker/lease';
import { Nodes } from '../../nodes/nodes';

const listKeptOut = ({ constraints }: Observed): Observed['constraints'] =>
  constraints.filter(({ kind }) => kind === 'keep-out');

const hasClaim = ({ claims }: Observed): boolean => claims.some(({ name }) => name === CLAIM.name);

function listAdditions(cluster: Observed): string[] {
  const record = findUnfinished(cluster);
  const keptOut = listKeptOut(cluster).map(({ id, node }) => {
    const doubtful = !record || findEntry(record, node)?.state !== 'out';
    return `the constraint ${id}: ${node} starts again${doubtful ? ', and may be promoted, however far the command came there' : ''}`;
  });
  return [
    ...(record
      ? [
          `the record of the ${record.kind === 'hooks' ? 'update' : record.kind} that ${record.by} began at ${record.began}`,
        ]
      : []),
    ...keptOut,
    ...(hasClaim(cluster) ? ["the update's claim on the master"] : []),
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

/** Removes what an update added to the CIB. No node's software, and no schema, goes back. */
export async function abort({ resource: name, journal, dryRun, yes }: Call): Promise<void> {
  const { cluster: first } = await observe(name);
  const { resource } = first;
  await awaitVacancy(first);
  const additions = listAdditions(first);
  if (additions.length === 0) {
    journal.show('done', ['No update is unfinished. Nothing was changed.'], {});
    return;
  }
  requireLiveCluster('an abort');
  const lines = [
    'To be removed:',
    ...additions.map((line) => `  ${line}`),
    "Every node's software stays as it is; baton rollback puts the old one back.",
  ];
  journal.show('plan', lines, { resource, kind: 'abort', steps: [] });
  if (dryRun) return;
  await confirm('Abort the update?', { yes });
  await refuseMidCommand(first);

  await recordOutcome({ resource, what: 'baton update --abort', why: 'to give the update up' }, async () => {
    await untilPatched(async () => {
      const seen = await observe(resource);
      const record = findUnfinished(seen.cluster);
      const changes = [
        ...listKeptOut(seen.cluster).flatMap(({ node }) => lettingIn(seen, node)),
        ...(record?.consented ? consenting(seen, undefined) : []),
        ...(record ? deletingStored(seen, updateKey(resource)) : []),
      ];
      if (changes.length === 0) return true;
      if (JSON.stringify(record) !== JSON.stringify(findUnfinished(first)))
        throw new Refusal({ code: 'changed', why: 'the update has gone on since this was shown' });
      await requireQuorum();
      return patchCib(seen.cib, changes);
    });
    if (hasClaim(first)) await releaseClaim(resource, CLAIM.name);
    const settings = findUnfinished(first)?.settings;
    if (settings) await forgetCommands(first, settings, journal);
    journal.show('done', ['The update is aborted.'], {});
    return 'aborted';
  });
}
