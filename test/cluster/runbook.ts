import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Lab } from '../../orchestrator/lab/lab';
import { sh } from './steps';

/** The shell blocks of a page, or of one of its sections. The first line of each says where it runs. */
export function blocksOf(page: string, heading?: string) {
  const text = readFileSync(join(import.meta.dirname, '../../docs/guide', page), 'utf8');
  const part = heading ? text.split(/^## /m).find((section) => section.startsWith(`${heading}\n`)) : text;
  if (!part) throw new Error(`${page} has no section "${heading}"`);
  return [...part.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block!);
}

export async function runBlocks(lab: Lab, blocks: string[], { nodes = lab.nodes, newNode = '' } = {}) {
  const where = {
    '# On one node': ['n1'],
    '# On every node': nodes,
    '# On each node in turn': nodes,
    '# On the new node': [newNode],
  };
  for (const block of blocks) {
    if (block.startsWith('# On each node, in any order or all at once')) {
      await Promise.all(nodes.map((node) => sh(lab, node, block)));
      continue;
    }
    for (const node of where[block.split('\n')[0]!]) await sh(lab, node, block);
  }
}
