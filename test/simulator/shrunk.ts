import type { EventKind } from './events';
import type { Event, Run } from './histories';

// Runs that once broke an invariant, and only with these very dice, as `simulate.mjs --replay` has shrunk them.

const event = (kind: EventKind, target: number, pick: number, pause: number, dice: number): Event => ({
  kind,
  target,
  pick,
  pause,
  dice,
  rests: false,
});
const rest = (last: Event): Event => ({ ...last, rests: true });

export const SHRUNK: (Run & { name: string })[] = [
  {
    // A backup still points at it when it is promoted again.
    name: 'a new master that is left running in maintenance with its peer listener closed gets no rival',
    size: 3,
    large: false,
    firstStart: false,
    histories: [
      [event('move', 4, 3, 220, 844164488), event('trap', 0, 2, 0, 480183851)],
      [
        event('reboot', 4, 0, 800, 1494814157),
        event('move', 0, 3, 145, 1347403033),
        event('reboot', 0, 5, 771, 776231222),
        event('maintenance', 0, 2, 215, 1195632483),
      ],
    ],
  },
  {
    // The watcher asks the dead master just before the promotion.
    name: 'a new master whose watcher still waits for the dead one shuts its clients out in time',
    size: 3,
    large: false,
    firstStart: true,
    histories: [
      [
        rest(event('update', 0, 7, 293, 1803676332)),
        rest(event('update', 0, 10, 0, 1724338812)),
        event('reboot', 1, 6, 0, 716533941),
      ],
      [
        event('powerCut', 1, 2, 56, 197630767),
        event('stopPacemaker', 3, 7, 657, 1771525534),
        event('rewindCib', 0, 6, 900, 370469595),
      ],
      [rest(event('standby', 0, 8, 757, 207781459))],
      [event('blackout', 4, 8, 93, 10631531)],
      [event('partition', 0, 2, 2830, 1668646785), rest(event('partition', 0, 7, 0, 1813416969))],
    ],
  },
  {
    name: 'a master that is reset wipes no backup whose report is held up',
    size: 3,
    large: false,
    firstStart: false,
    histories: [
      [rest(event('update', 0, 11, 682, 923600775))],
      [event('standby', 2, 3, 3804, 1545141239)],
      [event('blackout', 1, 4, 0, 2002238525)],
      [
        event('lateAttributes', 4, 5, 148, 1064435489),
        event('salvage', 0, 10, 440, 1241158333),
        event('standby', 0, 3, 292, 1485429589),
        event('lateAttributes', 0, 8, 1077, 1030334035),
        event('reboot', 0, 0, 0, 1779353743),
      ],
    ],
  },
  {
    name: "a killed watcher's stalled write does not overtake the seal",
    size: 2,
    large: false,
    firstStart: false,
    histories: [
      [
        event('trap', 0, 3, 0, 476503632),
        event('killWatcher', 1, 9, 441, 1352343321),
        event('update', 4, 10, 0, 1007372675),
        rest(event('update', 0, 6, 506, 166503585)),
        event('killWatcher', 0, 5, 405, 2077864475),
      ],
      [
        event('trap', 0, 4, 0, 1952539482),
        event('cut', 1, 7, 971, 1019656907),
        rest(event('cut', 0, 11, 90, 1681128376)),
      ],
      [
        event('trap', 0, 1, 0, 2140679312),
        event('convertAhead', 2, 5, 2363, 954214747),
        event('convertAhead', 4, 3, 0, 144373934),
        event('trap', 2, 2, 0, 1717189227),
        event('convertAhead', 4, 10, 168, 1415752855),
      ],
    ],
  },
  {
    name: "what a chain's head is wiped of, with no Pacemaker there, is kept",
    size: 3,
    large: true,
    firstStart: true,
    histories: [
      [
        event('standby', 4, 7, 0, 1761009092),
        rest(event('claim', 1, 3, 0, 1328095034)),
        event('trap', 0, 0, 0, 2071269696),
        event('update', 0, 7, 0, 210447764),
      ],
      [event('update', 0, 8, 691, 1054306985)],
      [
        rest(event('maintenance', 1, 9, 252, 107181699)),
        event('maintenance', 4, 4, 547, 1985252969),
        rest(event('reboot', 0, 2, 90, 1568447308)),
      ],
    ],
  },
  {
    name: "a new master's first writes count, although it takes no more",
    size: 3,
    large: false,
    firstStart: true,
    histories: [
      [event('move', 2, 4, 0, 340960352)],
      [event('convertAhead', 4, 7, 0, 1116585876)],
      [
        event('breakTools', 4, 3, 2644, 878458119),
        event('mend', 4, 4, 877, 155387252),
        rest(event('mend', 0, 0, 76, 951553889)),
        event('breakTools', 0, 1, 766, 116053073),
      ],
      [event('powerCut', 4, 10, 406, 2099055922)],
      [event('convertAhead', 0, 2, 204, 1134033764)],
      [
        event('update', 3, 2, 66, 2014309015),
        event('rot', 3, 8, 727, 563214967),
        event('trap', 0, 4, 0, 1664881870),
        rest(event('update', 4, 11, 0, 1985527975)),
      ],
      [event('reboot', 0, 3, 3912, 650743905), rest(event('powerCut', 0, 8, 187, 1926708288))],
    ],
  },
  {
    name: 'a promotion that let no one in names no one as lagging',
    size: 3,
    large: false,
    firstStart: true,
    histories: [
      [rest(event('partition', 0, 10, 929, 1199640539))],
      [rest(event('fillDisk', 0, 8, 285, 809983929))],
      [event('reboot', 3, 9, 168, 2004721801), event('reboot', 4, 4, 823, 471518497)],
      [rest(event('update', 0, 10, 0, 951728376))],
      [event('trap', 1, 3, 0, 946025919), rest(event('killServer', 0, 7, 46, 307253149))],
    ],
  },
];
