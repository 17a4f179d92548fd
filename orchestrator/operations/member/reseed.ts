import { readTransientAttribute } from '../../../agents/lib/cib/status';
import { messageOf } from '../../../agents/lib/system/errors';
import { historyKey, reseedAttribute } from '../../../schemas/names';
import { valueOf } from '../../../schemas/record';
import { readHistory } from '../../backends/pacemaker/history/read';
import { recordOutcome } from '../../backends/pacemaker/history/record';
import { requireLiveCluster } from '../../backends/pacemaker/live';
import { type Observation, observe } from '../../backends/pacemaker/observe';
import { requireMember } from '../../core/backend';
import { refuseIf } from '../../core/exit';
import { awaitProgress, undoOnFailure } from '../../core/operation';
import { confirm } from '../../core/terminal/confirm';
import { print } from '../../core/terminal/print';
import { catchSignals } from '../../core/terminal/signals';
import { runTool } from '../../nodes/tools';
import { judgeReseed, refuseReseed } from './decide/reseed';

export interface ReseedOptions {
  timeout: number;
  resource?: string;
  yes?: boolean;
}

async function observeReady(resource: string | undefined, node: string): Promise<Observation> {
  const seen = await observe(resource);
  refuseIf(refuseReseed(seen.cluster, requireMember(seen.cluster, node)));
  return seen;
}

function findLastSetAside({ cib, resource }: Observation, node: string): string | undefined {
  const history = valueOf(readHistory(cib, historyKey(resource.id, node)));
  return history?.events.findLast(({ what }) => what === 'set-aside')?.time;
}

async function askForCopy(before: Observation, node: string, timeout: number): Promise<void> {
  const resource = before.resource.id;
  const name = reseedAttribute(resource);
  const write = (change: string): Promise<string> =>
    runTool('attrd_updater', [`--node=${node}`, `--name=${name}`, change]);
  const signal = catchSignals();
  let arrived = false;
  const ask = async (): Promise<void> => {
    await write('--update=1');
    await awaitProgress({ timeout, signal }, async () => {
      const seen = await observe(resource);
      const standing = Boolean(readTransientAttribute(seen.cib, node, name));
      // The attribute reaches the CIB late, and may come and go between two looks. The member's history then shows it.
      arrived ||= standing || findLastSetAside(seen, node) !== findLastSetAside(before, node);
      return judgeReseed(seen.cluster, node, arrived && !standing);
    });
  };
  await undoOnFailure(ask, () =>
    write('--delete').then(
      () => 'The request is withdrawn; a copy that has begun goes on',
      (failure: unknown) => `The attribute ${name} may be left on ${node} (${messageOf(failure)})`,
    ),
  );
}

export async function reseed(node: string, options: ReseedOptions): Promise<void> {
  const { id: resource } = (await observeReady(options.resource, node)).resource;
  requireLiveCluster('a reseed');
  print(`${node} will set its files aside, and copy every database from the master afresh.`);
  await confirm(`Reseed ${node}?`, options);

  const before = await observeReady(resource, node);
  const entry = { resource, what: 'baton member reseed', why: `to give ${node} a fresh copy` };
  await recordOutcome(entry, async () => {
    print(`Waiting for ${node}, which begins at its next monitor.`);
    await askForCopy(before, node, options.timeout);
    return `${node} is in sync`;
  });
  print(`${node} is in sync, on a fresh copy. baton history says where its old files are.`);
}
