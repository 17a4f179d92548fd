import type { Problem } from '../../../schemas/member-report';
import { isKeptOut, type Member, type Observed } from '../../../schemas/observed';
import type { UpdateSettings } from '../../../schemas/update-record';
import type { View } from '../../core/backend';
import { describeFailure, Refusal } from '../../core/exit';
import { Lease } from '../../core/lease';
import { findEntry } from '../../core/update/decide/entries';
import { hashLive, hashReported } from '../../core/update/decide/installed';
import { isWhole, listHolding, listRaised } from '../../core/update/decide/raft';
import { findUnfinished, nameUpdate } from '../../core/update/decide/record';
import { formatCommands } from './format-plan';
import { recallCommands } from './kept-commands';
import { launchMember, requireConverter, restoreTimers } from './raft-actions';
import type { Call } from './proposal';

// On RAFT an abort has work to do on the nodes. The record goes last, so one that is killed can be run again.

/** A restore or a reseed keeps members out too, with no update's record. */
const listStopped = (cluster: Observed): Member[] =>
  cluster.members.filter(
    (member) =>
      findUnfinished(cluster) && isKeptOut(cluster, member.node) && member.report && !isWhole(member),
  );

export function listRaftAdditions(cluster: Observed): string[] {
  const [record, holding] = [findUnfinished(cluster), listHolding(cluster)];
  const hold = holding.length > 0 ? [`the hold on conversion, on ${holding.join(', ')}`] : [];
  if (!record) return hold;
  return [
    `the record of ${nameUpdate(record)} at ${record.began}`,
    ...listStopped(cluster).map(
      ({ node }) =>
        `the stop of ${node}: it starts again${findEntry(record, node)?.touched ? ', however far the command came there' : ''}`,
    ),
    ...listRaised(cluster, record).map(
      ({ database, usual }) => `the raised election timer of ${database.name}: it is ${usual} ms again`,
    ),
    ...hold,
  ];
}

export function warnOfRelease(cluster: Observed): Problem[] {
  const live = hashLive(cluster);
  const ahead = cluster.members.filter(({ report }) => report && hashReported(report, 'installed') !== live);
  const away = cluster.members.filter(({ report }) => !report);
  return [
    ...ahead.map(({ node }) => ({
      code: 'start-may-convert',
      why: `${node} has other schemas than the live ones, and without the hold its next start may convert the cluster`,
    })),
    ...away.map(({ node }) => ({
      code: 'hold-left',
      why: `${node} does not answer, and may keep its hold: run baton update --abort again once it is back`,
    })),
  ];
}

/** With the start command that is needed, and shows it if it was not typed now. */
export async function recallSettings(cluster: Observed, { request, journal }: Call): Promise<UpdateSettings> {
  const earlier = { ...request.settings, ...findUnfinished(cluster)?.settings, ...request.typed };
  if (request.typed.startCommand !== undefined || listStopped(cluster).length === 0) return earlier;
  const { startCommand } = await recallCommands(cluster, earlier);
  const settings = { ...earlier, startCommand: startCommand ?? request.settings.startCommand };
  if (startCommand !== undefined) journal.say(...formatCommands(settings, ['startCommand']));
  if (settings.startCommand === undefined && earlier.withheld?.includes('startCommand'))
    throw new Refusal({ code: 'no-command', why: 'no node has kept --start-command: give it again' });
  return settings;
}

/** Gives the lease, under which the record is to be removed, if there is a record. */
export async function undoOnRaft(
  { backend, journal }: Call,
  first: View,
  dead: string | undefined,
  settings: UpdateSettings,
): Promise<Lease | undefined> {
  const { resource, quorum } = first.cluster;
  const shown = findUnfinished(first.cluster);
  // Software that cannot start must not keep an operator from giving up.
  async function startStopped(): Promise<void> {
    const seen = await backend.observe(resource);
    for (const { node } of listStopped(seen.cluster)) {
      await launchMember(backend, seen, node, settings).catch((error: unknown) =>
        journal.warn(describeFailure(error)),
      );
    }
  }
  // Without them no lease could be written.
  if (!quorum) await startStopped();
  const lease =
    shown &&
    (await Lease.take(backend, resource, dead, (cluster) => {
      if (JSON.stringify(findUnfinished(cluster)) === JSON.stringify(shown)) return shown;
      throw new Refusal({ code: 'changed', why: 'the update has gone on since this was shown' });
    }));
  if (lease) {
    if (quorum) await startStopped();
    await restoreTimers({ backend, lease, settings, journal }, settings.syncTimeout);
  }
  const seen = await backend.observe(resource);
  if (!lease && findUnfinished(seen.cluster))
    throw new Refusal({ code: 'changed', why: 'an update has begun since this was shown' });
  await Promise.all(listHolding(seen.cluster).map((node) => requireConverter(backend).release(seen, node)));
  return lease;
}
