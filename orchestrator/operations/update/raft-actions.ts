import { Deadline } from '../../../agents/lib/system/deadline';
import { messageOf } from '../../../agents/lib/system/errors';
import { settleAll } from '../../../agents/lib/system/settle';
import type { Backend, Converter, MemberCommands, View } from '../../core/backend';
import { findMember } from '../../core/decide/members';
import { DONE, type Wait, wait } from '../../core/decide/progress';
import { Halted } from '../../core/exit';
import { runOperation } from '../../core/operation';
import { formatDuration } from '../../core/terminal/duration';
import { isWhole, listDatabases, mayRegainMajority } from '../../core/update/decide/raft';
import { lowerTimer } from './decide/raft-conversion';
import type { ServerAction } from './decide/step';
import type { Journal } from './journal';
import type { Run } from './run';

// What an update does to a RAFT cluster's servers and nodes. None of it is in the record: the next look shows it.

/** A unit counts as started before its ovn-ctl has launched the server. */
const LAUNCH_LIMIT = 30_000;
const POLL_INTERVAL = 200;

type Context = Pick<Run, 'backend' | 'lease' | 'journal' | 'settings'>;

export function requireConverter({ converter, name }: Backend): Converter {
  if (converter) return converter;
  throw new Error(`on ${name}, the agent converts`);
}

/** Ends once its servers run. They may still have their files to load. */
export async function launchMember(
  backend: Backend,
  seen: View,
  node: string,
  commands: MemberCommands,
): Promise<void> {
  await backend.startMember(seen, node, commands);
  const runs = await Deadline.after(LAUNCH_LIMIT).until(async () => {
    const member = findMember((await backend.observe(seen.cluster.resource)).cluster, node);
    return member !== undefined && isWhole(member);
  }, POLL_INTERVAL);
  if (!runs)
    throw new Halted(
      'member-failed',
      `the servers of ${node} do not run ${formatDuration(LAUNCH_LIMIT)} after their start; see their logs there`,
    );
}

/** Outwaits an election, or a conversion that a process which has died had begun. Gives the last look. */
export async function awaitMajority(
  backend: Backend,
  first: View,
  journal: Journal,
  timeout: number,
): Promise<View> {
  const isSettled = ({ cluster }: View): boolean =>
    cluster.backend !== 'raft' || cluster.quorum || !mayRegainMajority(cluster);
  if (isSettled(first)) return first;
  journal.tell('wait', 'waiting: a database has no leader that answers', { code: 'no-quorum' });
  let seen = first;
  await Deadline.after(timeout).until(
    async () => isSettled((seen = await backend.observe(first.cluster.resource))),
    POLL_INTERVAL,
  );
  return seen;
}

const nameDatabase = ({ cluster }: View, key: string): string =>
  listDatabases(cluster).find((each) => each.key === key)?.name ?? key;

/** Gives what is awaited, if the action is to be tried again. */
export async function actOnServers(
  run: Context,
  seen: View,
  action: ServerAction,
): Promise<Wait | undefined> {
  const { backend, lease, journal, settings } = run;
  const converter = requireConverter(backend);
  const { kind, ...fields } = action;
  switch (action.kind) {
    case 'stop-member':
      if (lease.read(seen.cluster).kind === 'rollback') await converter.prepareDowngrade(seen, action.node);
      await backend.stopMember(seen, action.node, settings);
      journal.record(kind, `${action.node}: its servers have exited`, fields);
      return undefined;
    case 'start-member':
      await launchMember(backend, seen, action.node, settings);
      journal.record(kind, `${action.node}: its servers run`, fields);
      return undefined;
    case 'hold':
    case 'release': {
      // None is left at work behind the back of a halt.
      await settleAll(action.nodes.map((node) => converter[action.kind](seen, node)));
      const what = kind === 'hold' ? 'holding conversion back' : 'removed the hold on conversion';
      journal.tell(kind, `${action.nodes.join(', ')}: ${what}`, fields);
      return undefined;
    }
    case 'set-timer': {
      const { node, key, milliseconds } = action;
      try {
        await converter.setTimer(seen, node, key, milliseconds);
      } catch (error) {
        return wait('timer-refused', `${node} has not taken the election timer: ${messageOf(error)}`);
      }
      journal.record(
        kind,
        `set the election timer of ${nameDatabase(seen, key)} to ${milliseconds} ms`,
        fields,
      );
      return undefined;
    }
    case 'convert': {
      const [name, began] = [nameDatabase(seen, action.key), journal.elapsed];
      journal.tell(kind, `converting ${name} on its leader, ${action.node}: writes pause`, fields);
      await converter.convert(seen, action.node, action.key);
      const milliseconds = Math.round(journal.elapsed - began);
      journal.tell('converted', `converted ${name} in ${formatDuration(milliseconds)}`, {
        ...fields,
        milliseconds,
      });
      return undefined;
    }
  }
}

/** For an update that halts or is aborted. */
export async function restoreTimers(run: Context, timeout: number): Promise<void> {
  const { backend, lease } = run;
  await runOperation<View, ServerAction>({
    observe: () => backend.observe(lease.resource),
    next: ({ cluster }) => lowerTimer(cluster, lease.read(cluster)) ?? DONE,
    perform: (seen, action) => actOnServers(run, seen, action),
    timeout,
  });
}
