import type { ActionContext } from '../../ocf/agent';
import { runFile } from '../../lib/system/run-folder';
import { openStore, type Store } from '../ports/store';
import type { DatabaseSpec, MemberSpec } from '../../lib/protocol/spec';

/** What every action on one member works with. */
export interface Member extends Readonly<ActionContext> {
  readonly spec: MemberSpec;
  readonly store: Store;
}

export async function openMember(context: ActionContext, spec: MemberSpec): Promise<Member> {
  return { ...context, spec, store: await openStore(context.invocation, context.deadline) };
}

export { runFile };

/** Held by whatever observes the member in order to change it. */
export const lockFile = (context: ActionContext): string => runFile(context, 'lock');

/** Acts on several databases at once. It fails only when all have ended, so nothing outlives the lock. */
export async function forDatabases<T>(
  { spec }: Member,
  keys: string[] | 'all',
  act: (database: DatabaseSpec) => Promise<T>,
): Promise<T[]> {
  const chosen = spec.databases.filter(({ key }) => keys === 'all' || keys.includes(key));
  const acts = chosen.map(act);
  await Promise.allSettled(acts);
  return Promise.all(acts);
}
