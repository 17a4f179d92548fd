import { AGENT } from '../cluster/resource';
import { joinWords } from '../terminal/shell-words';
import {
  MEMBER_OPERATIONS,
  type Operation,
  ORDER_KIND,
  PRIMITIVE_META,
  VIP_AGENT,
  VIP_OPERATIONS,
} from './configuration';
import type { Settings } from './settings';

const spellPairs = (pairs: Record<string, string>): string[] =>
  Object.entries(pairs).map((pair) => pair.join('='));

function spellResource(
  id: string,
  agent: typeof AGENT | typeof VIP_AGENT,
  parameters: Record<string, string>,
  operations: Operation[],
): string[] {
  const ops = operations.flatMap(({ name, timeout, interval = 0, role }) => [
    ...['op', name, `interval=${interval}s`, `timeout=${timeout}s`],
    ...(role ? [`role=${role}`] : []),
  ]);
  return [
    ...['resource', 'create', '--no-default-ops', id, `${agent.class}:${agent.provider}:${agent.type}`],
    ...[...spellPairs(parameters), ...ops, 'meta', ...spellPairs(PRIMITIVE_META)],
  ];
}

/** One command a line. They edit a copy of the CIB and push the difference, so they too are one change. */
export function listPcsCommands({ id, cloneId, parameters, vip }: Settings): string[] {
  const [before, after] = [`${id}-before.xml`, `${id}-after.xml`];
  const edits = [
    [...spellResource(id, AGENT, parameters, MEMBER_OPERATIONS), 'promotable'],
    // pcs versions disagree on where options after `promotable` go.
    ['resource', 'meta', cloneId, 'notify=true'],
  ];
  if (vip) {
    edits.push(
      spellResource(vip.id, VIP_AGENT, vip.parameters, VIP_OPERATIONS),
      ['constraint', 'colocation', 'add', vip.id, 'with', 'Promoted', cloneId, `id=${vip.colocationId}`],
      [
        'constraint',
        'order',
        'promote',
        cloneId,
        'then',
        'start',
        vip.id,
        `kind=${ORDER_KIND}`,
        `id=${vip.orderId}`,
      ],
    );
  }
  return [
    ['pcs', 'cluster', 'cib', before],
    ['cp', before, after],
    ...edits.map((edit) => ['pcs', '-f', after, ...edit]),
    ['pcs', 'cluster', 'cib-push', after, `diff-against=${before}`],
    ['rm', before, after],
  ].map(joinWords);
}
