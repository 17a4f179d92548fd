import {
  listGroups,
  listMemoryFiles,
  MOUNTINFO,
  type Read,
  reckonAvailable,
  reckonSpare,
} from '../../../agents/lib/system/decide/spare-memory';
import { joinWords } from '../../core/decide/shell-words';
import type { Nodes } from '../../nodes/nodes';

async function ask(nodes: Nodes, node: string, script: string): Promise<string> {
  const answer = await nodes.ask(node, `${script}; true`);
  if ('error' in answer) throw new Error(answer.error);
  return answer.said;
}

/** In the cgroups of the server with this pidfile, which are those of its promote. */
export async function measureSpareMemory(nodes: Nodes, node: string, pidfile?: string): Promise<number> {
  const script = `grep cgroup ${MOUNTINFO}; cat "/proc/$(cat ${joinWords([pidfile ?? ''])})/cgroup"`;
  const placing = pidfile === undefined ? '' : await ask(nodes, node, script);
  const groups = listGroups(placing, placing);
  const lines = (await ask(nodes, node, `grep -sH '' ${joinWords(listMemoryFiles(groups))}`)).split('\n');
  const read: Read = (file) =>
    lines.flatMap((line) => (line.startsWith(`${file}:`) ? line.slice(file.length + 1) : [])).join('\n') ||
    undefined;
  return reckonSpare(reckonAvailable(groups, read));
}
