import { messageOf } from '../../../agents/lib/system/errors';
import {
  listGroups,
  listMemoryFiles,
  MOUNTINFO,
  type Read,
  reckonAvailable,
  reckonSpare,
} from '../../../agents/lib/system/decide/spare-memory';
import type { Rehearsal } from '../../../schemas/rehearsal';
import type { UpdateKind } from '../../../schemas/update-record';
import { specifyResource } from '../../backends/pacemaker/databases';
import type { Resource } from '../../backends/pacemaker/resource';
import { joinWords } from '../../core/decide/shell-words';
import { judgeMemory } from '../../snapshots/rehearsal/decide/judge';
import { Nodes } from '../../nodes/nodes';
import type { Login } from '../../nodes/ssh';

async function ask(node: string, login: Login, script: string): Promise<string> {
  const answer = await new Nodes(login).ask(node, `${script}; true`);
  if ('error' in answer) throw new Error(answer.error);
  return answer.said;
}

/** In the cgroups of the node's server, which are those of its promote. A container's pid means nothing on its host. */
async function measureSpare(resource: Resource, node: string, login: Login): Promise<number> {
  const [server] = resource.parent.kind === 'bundle' ? [] : specifyResource(resource).databases;
  const script = `grep cgroup ${MOUNTINFO}; cat "/proc/$(cat ${joinWords([server?.pidfile ?? ''])})/cgroup"`;
  const placing = server ? await ask(node, login, script) : '';
  const groups = listGroups(placing, placing);
  const lines = (await ask(node, login, `grep -sH '' ${joinWords(listMemoryFiles(groups))}`)).split('\n');
  const read: Read = (file) =>
    lines.flatMap((line) => (line.startsWith(`${file}:`) ? line.slice(file.length + 1) : [])).join('\n') ||
    undefined;
  return reckonSpare(reckonAvailable(groups, read));
}

/** Adds what the memory of the node that is to convert says, where the update logs in to that node anyway. */
export async function addSuccessorMemory(
  rehearsal: Rehearsal,
  { resource, kind, node }: { resource: Resource; kind: UpdateKind; node: string | undefined },
  login: Login,
): Promise<Rehearsal> {
  const { memoryBytes, problems, warnings } = rehearsal;
  if (node === undefined || !memoryBytes || problems.length > 0 || (kind !== 'update' && kind !== 'rollback'))
    return rehearsal;
  try {
    const short = judgeMemory(memoryBytes, node, await measureSpare(resource, node, login));
    return short
      ? { ...rehearsal, problems: [short], warnings: warnings.filter(({ why }) => why !== short.why) }
      : rehearsal;
  } catch (error) {
    const why = `the free memory of ${node} is unknown: ${messageOf(error)}`;
    return { ...rehearsal, warnings: [...warnings, { code: 'memory-unknown', why }] };
  }
}
