import { isRaft } from '../../../schemas/observed';
import { Rehearsal } from '../../../schemas/rehearsal';
import type { RaftView } from '../../backends/raft/observe';
import type { View } from '../../core/backend';
import { refuseStockAgent } from '../../core/decide/members';
import { refuseIf } from '../../core/exit';
import { pickSchema, readSchemaSet } from '../../core/schemas/files';
import { callGateway } from '../../nodes/baton';
import { guessNodeName, isRemote } from '../../nodes/tools';
import { snapshotBackendOf } from '../backends/choose';
import type { Finding } from './decide/judge';
import { rehearseDatabase } from './rehearse-database';
import { readTarget, type Target } from './targets';

const GATEWAY_LIMIT = 3_600_000;

/** Has the gateway's own baton rehearse, so that no data leaves the cluster. If this is given up, that one ends by itself. */
async function rehearseOnGateway(seen: View, given: Target, signal?: AbortSignal): Promise<Rehearsal> {
  const target: Target =
    'folder' in given
      ? { schemas: await readSchemaSet(given.folder, snapshotBackendOf(seen).specify().databases) }
      : given;
  // A RAFT member asks the others over ssh.
  const { sshUser, sudo } = isRaft(seen.cluster) ? (seen as RaftView).login : {};
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(signal?.reason as Error);
    signal?.addEventListener('abort', giveUp);
    void callGateway({
      command: ['schema', 'rehearse'],
      options: {
        resource: seen.cluster.resource,
        node: 'node' in target && target.node,
        'ssh-user': sshUser,
        sudo,
      },
      ...('schemas' in target && {
        operands: ['-'],
        input: target.schemas.map(({ text }) => text).join('\n'),
      }),
      answer: Rehearsal,
      timeout: GATEWAY_LIMIT,
    })
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener('abort', giveUp));
  });
}

/**
 * Converts a copy of the real data to the target's schemas, and changes nothing in the
 * cluster. What it finds is in the result; it throws only if it could not find out.
 */
export async function rehearse(seen: View, target: Target, signal?: AbortSignal): Promise<Rehearsal> {
  refuseIf(refuseStockAgent(seen.cluster));
  if (isRemote()) return rehearseOnGateway(seen, target, signal);
  const here = await guessNodeName();
  const schemas = await readTarget(seen, target, here, signal);
  const backend = snapshotBackendOf(seen);
  const stage = backend.rehearsal;
  const tasks = backend
    .specify()
    .databases.map((database) => ({ database, target: stage.adapt(pickSchema(schemas, database.name)) }));

  const findings: Finding[] = [];
  const sources = stage.listSources(here);
  for (const task of tasks) {
    const live = stage.findLive(task.database.key);
    findings.push(await rehearseDatabase({ ...task, stage, live, sources, signal }));
  }
  return stage.judge(findings, here, 'installed' in target || ('node' in target && target.node === here));
}
