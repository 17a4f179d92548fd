import { spellRole } from '../../../agents/lib/cib/cib';
import { ORDER_KIND } from '../../../agents/lib/cib/definitions';
import { AGENT } from '../../../schemas/names';
import type { Cib } from '../../backends/pacemaker/cib';
import {
  MEMBER_OPERATIONS,
  type Operation,
  PRIMITIVE_META,
  type Settings,
  VIP_AGENT,
  VIP_OPERATIONS,
} from '../../backends/pacemaker/configuration';
import { joinWords } from '../../core/decide/shell-words';
import { CONTROLLER_AGENT, CONTROLLER_META, CONTROLLER_OPERATIONS } from './controller';
import { findMissingInvitations } from './invitations';
import type { Plan } from './plan';

const spellPairs = (pairs: Record<string, string>): string[] =>
  Object.entries(pairs).map((pair) => pair.join('='));

function spellResource(
  id: string,
  agent: { class: string; provider: string; type: string },
  parameters: Record<string, string>,
  operations: (Omit<Operation, 'role'> & { role?: string })[],
  meta: Record<string, string> = PRIMITIVE_META,
): string[] {
  const ops = operations.flatMap(({ name, timeout, interval = 0, role, onFail }) => [
    ...['op', name, `interval=${interval}s`, `timeout=${timeout}s`],
    ...(role ? [`role=${role}`] : []),
    ...(onFail ? [`on-fail=${onFail}`] : []),
  ]);
  return [
    ...['resource', 'create', '--no-default-ops', id, `${agent.class}:${agent.provider}:${agent.type}`],
    ...[...spellPairs(parameters), ...ops, 'meta', ...spellPairs(meta)],
  ];
}

function listDatabaseEdits({ id, cloneId, parameters, vip }: Settings, cib: Cib | undefined): string[][] {
  const spell = (role: 'Promoted' | 'Unpromoted'): string => (cib ? spellRole(cib, role) : role);
  const operations = MEMBER_OPERATIONS.map((each) => ({ ...each, role: each.role && spell(each.role) }));
  const master = spell('Promoted').replace('Master', 'master');
  const edits = [
    [...spellResource(id, AGENT, parameters, operations), 'promotable'],
    // pcs versions disagree on where options after `promotable` go.
    ['resource', 'meta', cloneId, 'notify=true'],
  ];
  if (vip) {
    edits.push(
      spellResource(vip.id, VIP_AGENT, vip.parameters, VIP_OPERATIONS),
      ['constraint', 'colocation', 'add', vip.id, 'with', master, cloneId, `id=${vip.colocationId}`],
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
  return edits;
}

/**
 * One command a line. They edit a copy of the CIB and push the difference, so they too are one change.
 * `cib` tells which names of the roles the cluster's pcs knows, and whether the cluster is opt-in.
 */
export function listPcsCommands(plan: Plan, cib?: Cib): string[] {
  const { resource, databases, controller } = plan;
  const [before, after] = [`${resource}-before.xml`, `${resource}-after.xml`];
  const edits = databases ? listDatabaseEdits(databases, cib) : [];
  if (controller) {
    const { id, parameters } = controller;
    edits.push(spellResource(id, CONTROLLER_AGENT, parameters, CONTROLLER_OPERATIONS, CONTROLLER_META));
  }
  for (const { resource: id, nodes } of cib ? findMissingInvitations(cib, plan) : [])
    edits.push(['constraint', 'location', id, 'prefers', ...nodes.map((node) => `${node}=0`)]);
  return [
    ['pcs', 'cluster', 'cib', before],
    ['cp', before, after],
    ...edits.map((edit) => ['pcs', '-f', after, ...edit]),
    ['pcs', 'cluster', 'cib-push', after, `diff-against=${before}`],
    ['rm', before, after],
  ].map(joinWords);
}
