import type { EventKind } from './events';
import { edit, type Guard, never } from './guards';
import type { Event, Run } from './histories';

// Histories that are written down. A new call in the agent may shift one that goes by pauses: `--guards` shows that.

type Written = Omit<Event, 'dice'>;

/** `target` counts from the master. With no `pause`, the cluster comes to rest. */
export const event = (kind: EventKind, target: number, pick = 0, pause?: number): Written => ({
  kind,
  target,
  pick,
  pause: pause ?? 0,
  rests: pause === undefined,
});

/** The next event waits until the cluster has done these things, and then for the pause. */
export const until = (last: Written, ...awaits: string[]): Written => ({ ...last, awaits });

interface Script {
  size: number;
  large?: true;
  histories: Written[][];
}

type Kept = Script & Omit<Guard, 'kinds'>;

export const listRuns = ({ size, large, histories }: Script): Run[] =>
  [1, 2, 3, 4, 5].map((dice) => ({
    size,
    large: large ?? false,
    firstStart: false,
    histories: histories.map((events) => events.map((each) => ({ ...each, dice }))),
  }));

/** Each holds, and `breaks` an invariant once its `edits` have taken the guard out. */
export const KEPT: Kept[] = [
  {
    name: 'a master that is cut off just as it is promoted shuts its clients out in time',
    size: 3,
    histories: [[event('update', 0, 4, 0), event('partition', 0, 0, 4000)]],
    breaks: 'cut-off-master',
    edits: [never('member/actions/watcher/quorum-guard', 'peer.votes && !reachable.has(peer.node)')],
  },
  {
    name: 'a master that was slow just before it lost power is not waited for',
    size: 2,
    histories: [[event('freezeServer', 0, 4, 9000), event('powerCut', 0)]],
    breaks: 'not-converged',
    edits: [edit('member/actions/observe/peers', ' || isGone')],
  },
  {
    name: 'an old CIB lets no backup be promoted that lagged behind a dead master',
    size: 3,
    histories: [[event('cut', 0, 0, 3500), event('powerCut', 0), event('rewindCib', 0, 1)]],
    breaks: 'write-lost',
    edits: [
      edit('lib/protocol/rewind', 'Object.keys(findLostLagging(found, kept, resource)).length > 0', 'false'),
    ],
  },
  {
    name: 'a master that lost records have let pass a later term does not fight over the floor',
    size: 3,
    histories: [
      [
        ...[event('standby', 1), event('standby', 2), event('killServer', 0), event('killServer', 0)],
        ...[event('powerCut', 0), event('dropRecords', 0, 0, 0)],
        ...[event('standby', 0, 0, 0), event('standby', 1, 0, 0), event('standby', 2)],
      ],
    ],
    breaks: 'not-converged',
    edits: [never('member/rules/master-step', 'newTerm')],
  },
  {
    name: 'a member that is cut off in the middle of its promotion takes no term',
    size: 5,
    histories: [[event('cut', 4, 0, 0), event('standby', 0, 0, 2500), event('partition', 1)]],
    breaks: 'term-reused',
    edits: [edit('member/actions/steps/take-step', 'await store.requireQuorum(deadline);')],
  },
  {
    name: "a failed demote's seal counts after its node has left",
    size: 2,
    histories: [[event('cut', 0, 0, 500), event('breakTools', 0), event('stopPacemaker', 0)]],
    breaks: 'write-lost',
    edits: [edit('lib/protocol/floor', 'raiseToUnheldSeal(floor, name, exitReason) ?? ')],
  },
  {
    name: 'a seal that the floor lacks counts although the only backup has lost it with its power',
    size: 2,
    histories: [140, 170, 200].map((pause) => [
      event('breakTools', 0, 1, 2500),
      event('stopPacemaker', 0, 1, pause),
      event('reboot', 1),
    ]),
    breaks: 'write-lost',
    edits: [edit('member/actions/demote', 'holders.length < 2', 'holders.length === 0')],
  },
  {
    name: "a failed demote's seal outlasts the failed start that follows",
    size: 2,
    histories: [[event('breakTools', 0, 0, 0), event('cut', 0, 0, 500), event('move', 1)]],
    breaks: 'write-lost',
    edits: [edit('member/actions/start', 'if (reason === undefined) throw error;', 'throw error;')],
  },
  {
    name: 'a backup that lacks the seal is not promoted for want of hearing from one that has it',
    size: 3,
    histories: [[event('cut', 1, 0, 0), event('breakTools', 0, 0, 100), event('move', 1)]],
    breaks: 'write-lost',
    edits: [edit('member/actions/demote', '(holders.length < 2 || isMissed)', 'holders.length === 0')],
  },
  {
    name: 'a new master that is left running in maintenance with its peer listener closed gets no rival',
    size: 3,
    histories: [
      [event('move', 0, 0, 0), until(event('reboot', 0, 0, 200), 'vip-started'), event('maintenance', 0, 2)],
    ],
    breaks: 'two-masters',
    edits: [never('member/rules/fitness', 'unheard')],
  },
  {
    name: 'a master that is reset wipes no backup whose report is held up',
    size: 3,
    histories: [600, 1500].map((pause) => [
      event('lateAttributes', 1, 2, 0),
      until(event('standby', 0, 0, pause), 'vip-started'),
      event('reboot', 0),
    ]),
    breaks: 'copy-destroyed',
    edits: [edit('member/rules/copying', 'mayHaveLed && hasOutrunReport(peer)', 'false')],
  },
  {
    name: 'one of two nodes that is cut off in its promotion does not outrank the one that fences it',
    size: 2,
    histories: [
      [
        event('move', 0, 0, 0),
        until(event('reboot', 0, 0, 0), 'promote-begun'),
        until(event('partition', 0, 0, 3000), 'fenced', 'vip-started'),
        ...[event('abortUpdate', 0), event('powerCut', 0)],
      ],
    ],
    breaks: 'write-lost',
    edits: [never('member/rules/hand-over', 'peers.length === 1 && !peers[0]?.votes')],
  },
  {
    name: "a new master's first writes count, although it takes no more",
    size: 2,
    histories: [
      [
        until(event('move', 1, 0, 0), 'promote'),
        until(event('cut', 0, 0, 0), 'vip-started', 'opened'),
        // It does nothing, but a client writes before every event.
        until(event('abortUpdate', 0, 0, 0), 'names-as-lagging'),
        event('powerCut', 0),
      ],
    ],
    breaks: 'not-converged',
    edits: [edit('member/actions/watcher/lag-guard', 'opening?.[index] ??')],
  },
];
