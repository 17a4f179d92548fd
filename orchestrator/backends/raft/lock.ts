import { Deadline } from '../../../agents/lib/system/deadline';
import { Refusal } from '../../core/exit';
import { newToken } from '../../core/lease';
import type { RaftBackend } from './backend';
import { listPresent } from './decide/seats';
import { onMember } from './node-script';
import type { RaftView } from './observe';

// A restore, a salvage, a reseed and a forget exclude each other. The store may have no majority, or be about to be
// replaced, so the lock is a file on each member that answers, which lapses by that member's own clock.

const LAPSE_SECONDS = 8;
const RENEW_MILLISECONDS = 1500;

const OPEN = `lock=$run/baton-repair
mkdir -p "$run" && exec 9<"$run" && flock 9 || exit
held=$(head -c 200 "$lock" 2>/dev/null)`;

/** Prints the holder if that is another. The run folder may be the servers' own, so nothing in it is written through. */
const CLAIM = `${OPEN}
if [ -n "$held" ] && [ "$held" != "$1" ] && age=$(($(date +%s) - $(stat -c %Y "$lock"))) &&
  [ "\${age#-}" -lt ${LAPSE_SECONDS} ]; then echo "$held"; exit; fi
new=$(mktemp "$lock.XXXXXX") && echo "$1" >"$new" && mv -fT "$new" "$lock"`;

const RELEASE = `${OPEN}
[ "$held" != "$1" ] || rm -f "$lock"`;

/** `what` is such as `baton salvage`. It waits for the lock of a command that was killed to lapse. */
export async function withRepairLock<T>(
  backend: RaftBackend,
  seen: RaftView,
  what: string,
  work: () => Promise<T>,
): Promise<T> {
  const mark = `${newToken()} ${what} on ${seen.cluster.raft.own}`;
  const run = (node: string, text: string): Promise<string> =>
    backend.read(seen, node, onMember(text, [mark], 2000 * LAPSE_SECONDS));
  const held: string[] = [];
  const renewals = new Map<string, Promise<unknown>>();
  const timer = setInterval(() => {
    for (const node of held.filter((each) => !renewals.has(each))) {
      const renewal = run(node, CLAIM).catch(() => undefined);
      renewals.set(
        node,
        renewal.finally(() => renewals.delete(node)),
      );
    }
  }, RENEW_MILLISECONDS).unref();
  try {
    for (const node of listPresent(seen.cluster)) {
      let holder = '';
      const claim = async (): Promise<boolean> => (holder = (await run(node, CLAIM)).trim()) === '';
      if (!(await Deadline.after((LAPSE_SECONDS + 1) * 1000).until(claim, 500)))
        throw new Refusal({ code: 'repair-running', why: `${holder.replace(/^\w+ /, '')} is running` });
      held.push(node);
    }
    return await work();
  } finally {
    clearInterval(timer);
    await Promise.all(renewals.values());
    await Promise.allSettled(held.map((node) => run(node, RELEASE)));
  }
}
