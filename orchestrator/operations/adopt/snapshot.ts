import type { Observation } from '../../backends/pacemaker/observe';
import { createSnapshot, describeCreated } from '../../snapshots/create';
import { warn } from '../../core/terminal/print';
import type { Login } from '../../nodes/ssh';

/** Gives the snapshot's name. */
export async function keepSnapshot(
  seen: Observation,
  { login, signal, say }: { login: Login; signal: AbortSignal; say: (sentence: string) => void },
): Promise<string> {
  const created = await createSnapshot(seen, {
    reason: 'adopt',
    sshUser: login.sshUser,
    sudo: login.sudo,
    signal,
  });
  for (const { why } of created.warnings) warn(why);
  say(`First, ${describeCreated(created)}.`);
  return created.name;
}
