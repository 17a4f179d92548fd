import { demote } from '../../agents/member/actions/demote';
import type { Member } from '../../agents/member/actions/member';
import { monitor } from '../../agents/member/actions/monitor';
import { promote } from '../../agents/member/actions/promote';
import { start } from '../../agents/member/actions/start';
import { stop } from '../../agents/member/actions/stop';
import { watch } from '../../agents/member/actions/watcher/watcher';
import { type Request, WATCHER_ACTION } from '../../agents/ocf/watcher';
import { describeFailure } from '../../agents/ocf/ending';
import { Ocf } from '../../agents/ocf/exit-codes';
import type { Operation } from './model/pacemaker';
import { Process } from './model/process';
import type { Node, World } from './model/world';
import { openMember } from './ports/open-member';

// What agents/ocf/launcher.sh does: it asks the watcher where it can, and starts the action's own process otherwise.

/** Shorter than those advised, so that a history which meets one stays cheap. */
const TIMEOUTS = {
  probe: 10_000,
  monitor: 10_000,
  start: 20_000,
  stop: 20_000,
  promote: 15_000,
  demote: 10_000,
};
const ANSWER_MILLISECONDS = 2000;

const ACTIONS: Record<Operation, (member: Member) => Promise<unknown>> = {
  probe: monitor,
  monitor,
  start,
  stop: (member) => stop(member, member.spec, () => Promise.resolve(member.store)),
  promote,
  demote,
};

type Finish = (exit: Ocf, reason: string) => void;

function runAction(world: World, node: Node, kind: Operation, finish: Finish): void {
  const process = new Process(world, node);
  let result = { exit: Ocf.genericError as Ocf, reason: '' };
  const end = (last: typeof result) => {
    result = last;
    process.kill();
  };
  process.onExit.push(() => finish(result.exit, result.reason));
  world.scheduler.after(TIMEOUTS[kind], () => process.kill());
  process.after(world.dice.between(40, 90), () => {
    ACTIONS[kind](openMember(process, TIMEOUTS[kind], kind === 'probe')).then(
      (exit) => end({ exit: (exit ?? Ocf.success) as Ocf, reason: '' }),
      (error: unknown) => end(describeFailure(error)),
    );
  });
}

export function startWatcher(world: World, node: Node): void {
  const process = new Process(world, node, WATCHER_ACTION);
  const end = () => process.kill();
  process.after(world.dice.between(40, 90), () => {
    watch(openMember(process, TIMEOUTS.monitor, false)).then(end, end);
  });
}

/** Gives undefined if there is no watcher, or it fails, ends or is too slow. */
export function askWatcher(
  { watcher, operation }: Node,
  request: Request,
  onAnswer: (text: string | undefined) => void,
  timeoutMilliseconds = ANSWER_MILLISECONDS,
): void {
  if (!watcher?.process.alive) {
    onAnswer(undefined);
    return;
  }
  const { process, handle } = watcher;
  const fail = () => settle(undefined);
  const settle = (text: string | undefined) => {
    const at = process.onExit.indexOf(fail);
    if (at < 0) return;
    process.onExit[at] = () => undefined;
    process.world.scheduler.after(1, () => onAnswer(text));
  };
  process.onExit.push(fail);
  process.world.scheduler.after(timeoutMilliseconds, fail);
  const answer = (text: string) => {
    settle(text);
    return Promise.resolve();
  };
  process.after(1, () => {
    handle(request, {
      timeoutMilliseconds,
      hasSuccessor: operation?.hasSuccessor,
      answer,
      gone: NEVER,
    }).catch(fail);
  });
}

const NEVER = new AbortController().signal;

export function notify(world: World, node: Node): void {
  askWatcher(node, 'wake', (answer) => {
    if (answer === undefined && node.powered && node.servers.size > 0 && node.operation?.kind !== 'stop')
      startWatcher(world, node);
  });
}

export function launch(world: World, node: Node, kind: Operation, finish: Finish): void {
  const { operation } = node;
  const runOwn = () => {
    if (node.operation === operation) runAction(world, node, kind, finish);
  };
  const onResult = (text: string | undefined) => {
    if (text === '') runOwn();
    else if (text === undefined) finish(Ocf.genericError, `the watcher ended in the middle of ${kind}`);
    else finish(parseInt(text) as Ocf, text.slice(text.indexOf(' ') + 1));
  };
  if (kind === 'monitor') askWatcher(node, kind, (text) => onResult(text ?? ''));
  else if (kind === 'promote' && node.brokenPromote)
    world.scheduler.after(5, () => finish(Ocf.genericError, 'promote is broken here'));
  else if (kind === 'promote' || kind === 'demote')
    askWatcher(node, 'ping', (text) =>
      text === undefined ? runOwn() : askWatcher(node, kind, onResult, TIMEOUTS[kind]),
    );
  else runOwn();
}
