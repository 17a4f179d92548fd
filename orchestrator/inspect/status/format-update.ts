import type { NodeProgress, UpdateStatus } from '../../../schemas/update-status';
import { describeInstallation } from '../../core/update/decide/installed';

const STATES: Record<NodeProgress['state'], string> = {
  waiting: 'waiting',
  out: 'kept out',
  running: 'kept out, and may be half updated',
  updated: 'updated, and rejoining',
  joined: 'in sync, with its health still to check',
  done: 'done',
  pending: 'pending',
};

export function formatProgress({ node, state, observed, changed }: NodeProgress): string {
  if (state !== 'pending')
    return `${node}: ${STATES[state]}${state === 'done' && changed === false ? ', with nothing changed' : ''}`;
  const seen = observed
    ? `last observed at ${observed.time} with ${describeInstallation(observed)}`
    : 'never observed';
  return `${node}: pending; ${seen}`;
}

/** Nothing for one that is finished. */
export function formatUpdate(update: UpdateStatus | null): string[] {
  if (!update || update.state === 'finished') return [];
  const { kind, id, state, by, began, holder, schemaMoved, nodes } = update;
  const name = `${kind === 'hooks' ? 'update by hooks' : kind}${id === null ? '' : ` ${JSON.stringify(id)}`}`;
  const facts = [
    `${state}${holder === null ? '' : ` on ${holder}`}`,
    `begun by ${by} at ${began}`,
    ...(schemaMoved === null ? [] : [`the schema has ${schemaMoved ? '' : 'not '}moved`]),
  ];
  return [
    '',
    `Unfinished ${name}: ${facts.join('; ')}`,
    ...nodes.map((progress) => `  ${formatProgress(progress)}`),
  ];
}
