import {
  computeAvailable,
  computeSpare,
  listGroups,
  listMemoryFiles,
  MOUNTINFO,
  type Read,
} from '../../../agents/lib/system/decide/spare-memory';
import { messageOf } from '../../../agents/lib/system/errors';
import type { Problem } from '../../../schemas/member-report';
import type { Rehearsal } from '../../../schemas/rehearsal';
import type { UpdateKind } from '../../../schemas/update-record';
import type { View } from '../../core/backend';
import { splitAnswers } from '../../core/decide/answers';
import { estimatePause } from '../../core/decide/pause';
import { joinWords } from '../../core/decide/shell-words';
import { haltIfAborted } from '../../core/operation';
import { runsCommand } from '../../core/update/decide/record';
import type { Nodes } from '../../nodes/nodes';
import { judgeMemory } from '../../snapshots/rehearsal/decide/judge';
import { formatRehearsal } from '../../snapshots/rehearsal/format';
import { rehearse } from '../../snapshots/rehearsal/rehearse';
import type { Target } from '../../snapshots/rehearsal/targets';
import { expectsAhead } from './decide/ahead';
import type { Run } from './run';

type Context = Pick<Run, 'backend' | 'nodes' | 'journal' | 'settings'>;

interface Conversion {
  kind: UpdateKind;
  target: Target;
  /** The node that is to convert, if that is known. */
  successor: string | undefined;
  backwards: boolean;
  signal?: AbortSignal;
}

async function ask(nodes: Nodes, node: string, script: string): Promise<string> {
  const answer = await nodes.ask(node, `${script}; true`);
  if ('error' in answer) throw new Error(answer.error);
  return answer.said;
}

/** In the cgroups of the server with this pidfile, which are those of its promote. */
async function measureSpareMemory(nodes: Nodes, node: string, pidfile?: string): Promise<number> {
  const script = `grep cgroup ${MOUNTINFO}; cat "/proc/$(cat ${joinWords([pidfile ?? ''])})/cgroup"`;
  const placing = pidfile === undefined ? '' : await ask(nodes, node, script);
  const groups = listGroups(placing, placing);
  const files = splitAnswers(await ask(nodes, node, `grep -sH '' ${joinWords(listMemoryFiles(groups))}`));
  const read: Read = (file) => files(file).join('\n') || undefined;
  return computeSpare(computeAvailable(groups, read));
}

/** Adds what the successor's memory says, where the update logs in to that node anyway. */
async function addSuccessorMemory(
  { backend, nodes }: Context,
  seen: View,
  { kind, successor: node }: Conversion,
  rehearsal: Rehearsal,
): Promise<Rehearsal> {
  const { memoryBytes, problems, warnings } = rehearsal;
  if (node === undefined || !memoryBytes || problems.length > 0 || !runsCommand(kind)) return rehearsal;
  try {
    // A container's pid means nothing on its host.
    const [server] = seen.cluster.parent.kind === 'bundle' ? [] : backend.specify(seen).databases;
    const short = judgeMemory(memoryBytes, node, await measureSpareMemory(nodes, node, server?.pidfile));
    return short
      ? { ...rehearsal, problems: [short], warnings: warnings.filter(({ why }) => why !== short.why) }
      : rehearsal;
  } catch (error) {
    const why = `the free memory of ${node} is unknown: ${messageOf(error)}`;
    return { ...rehearsal, warnings: [...warnings, { code: 'memory-unknown', why }] };
  }
}

function describeLoss({ databases }: Rehearsal): Problem {
  const lost = databases.flatMap(({ key, dropped }) =>
    dropped.map(({ table, column }) => `${key} ${table}${column === null ? '' : `.${column}`}`),
  );
  const why = `converting back would drop ${lost.join(', ')}; --accept-data-loss accepts that`;
  return { code: 'loss-not-accepted', why };
}

/** Rehearses and shows the result. `problem` forbids going on. A move forwards drops only what OVN has retired. */
export async function rehearseConversion(
  context: Context,
  seen: View,
  conversion: Conversion,
): Promise<{ rehearsal: Rehearsal; problem?: Problem }> {
  const { target, backwards, signal } = conversion;
  const now = await context.backend.observe(seen.cluster.resource);
  const found = await rehearse(now, target, signal).catch((error: unknown) => {
    haltIfAborted(signal);
    throw error;
  });
  const site =
    !found.identical && expectsAhead(now.cluster) ? await context.backend.readSite(now) : undefined;
  const pause = site ? estimatePause(site, 'ahead') : found.pause;
  const rehearsal = await addSuccessorMemory(context, seen, conversion, { ...found, pause });
  context.journal.show('rehearsal', ['', ...formatRehearsal(rehearsal), ''], { rehearsal });
  const refusesLoss = backwards && rehearsal.losesData && !context.settings.acceptDataLoss;
  return { rehearsal, problem: rehearsal.problems[0] ?? (refusesLoss ? describeLoss(rehearsal) : undefined) };
}
