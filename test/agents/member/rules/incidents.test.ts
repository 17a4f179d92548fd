import { expect, test } from 'vitest';
import { judgeHealth } from '../../../../agents/lib/protocol/health';
import { describeNoMaster, findIncidents, NOTHING_SEEN } from '../../../../agents/member/rules/incidents';
import type { Departures, Peer } from '../../../../agents/lib/protocol/observed';
import { readDepartures } from '../../../../agents/lib/cib/crm-mon';
import { backup, floorAt, offline, placed, reporting } from './build';

const up = (node, more = {}) => reporting(node, placed('1.0'), { sync: 'in-sync', ...more });
const cutOff = (node) => up(node, { sync: 'detached', problems: [{ code: 'x', why: 'no route' }] });
const fenced = (node, second) => ({ fencings: [{ node, action: 'reboot', time: second * 1000 }] });

/** What the member on b tells of looks that are 10 s apart. */
function tell(looks: [Peer[], Partial<Departures>?][], role = 'master', apart = 10_000) {
  let memory = NOTHING_SEEN;
  const published = { report: up('b', { role }).report };
  return looks.flatMap(([peers, departures], index) => {
    const view = { node: 'b', peers, published };
    const found = findIncidents(memory, view, { lost: [], fencings: [], ...departures }, index * apart);
    memory = found.memory;
    return found.events.map(({ what, why, result }) => `${what}: ${why}; ${result}`);
  });
}

test('a node that is lost and then fenced has one line for each', () => {
  const away = [offline('c')];
  expect(
    tell([
      [[up('c')]],
      [away],
      [away, { lost: ['c'] }],
      [away, { lost: ['c'] }],
      [away, fenced('c', 25)],
      [away, fenced('c', 25)],
    ]),
  ).toEqual([
    'node-lost: c was lost; it is not fenced yet',
    'fencing: c was lost, or had failed; c was fenced (reboot)',
  ]);
});

test('a node that is shut down has none, even if it was once fenced', () => {
  expect(tell([[[up('c')]], [[up('c')]], [[offline('c')], fenced('c', 5)]])).toEqual([]);
});

test('only the first running member tells of a node', () => {
  const lose = (a: Peer) => tell([[[a, up('c')]], [[a, offline('c')], fenced('c', 5)]]);
  expect(lose(up('a'))).toEqual([]);
  expect(lose(up('a', { role: 'stopped' }))).toHaveLength(1);
});

test('the master tells once of a backup that stays detached, and of its return', () => {
  const course = [cutOff('c'), cutOff('c'), cutOff('c'), up('c', { sync: 'syncing' }), up('c'), up('c')];
  const looks = course.map((peer): [Peer[]] => [[peer]]);
  expect(tell(looks)).toEqual([
    'detached: no route; c is detached, and gets no writes',
    'in-sync: c was detached since 1970-01-01T00:00:00.000Z; c is in sync again',
  ]);
  expect(tell(looks, 'backup')).toEqual([]);
  expect(tell(looks, 'master', 500)).toEqual([]);
});

const [AT_1, AT_9] = ['1970-01-01T00:00:01.000Z', '1970-01-01T00:00:09.000Z'];

test.each([
  [1000, 500, `there was no master from ${AT_1} to ${AT_9}, 8.0 s`],
  [undefined, 1000, `there was no master from ${AT_1} to ${AT_9}, at most 8.0 s`],
  [9500, 1000, `there was no master from ${AT_9} to ${AT_9}, 0.0 s`],
  [undefined, undefined, `there was no master until ${AT_9}`],
])('a master demoted at %s and last heard at %s: %s', (demoted, heard, result) => {
  expect(describeNoMaster({ floor: { ...floorAt('1.0'), demoted } }, heard, 9000)).toMatchObject({ result });
});

test('the first master ends no vacancy', () => {
  expect(describeNoMaster({}, undefined, 9000)).toBeUndefined();
});

test.each(['2026-01-01 12:00:00Z', '2026-01-01 07:00:00 -05:00', '2026-01-01 13:00:00.000123 +01:00'])(
  "Pacemaker's fencings are read, with the time %s",
  (completed) => {
    const event = (more) => `<fence_event target="c" origin="a" completed="${completed}" ${more}/>`;
    const departures = readDepartures(`<pacemaker-result>
      <nodes><node name="c" online="false" expected_up="true"/><node name="d" online="false" expected_up="false"/></nodes>
      <fence_history>
        ${event('action="reboot" client="pacemaker-controld.59" status="success"')}
        ${event('action="off" client="stonith_admin.7" status="success"')}
        ${event('action="on" client="stonith_admin.7" status="success"')}
        ${event('action="off" client="stonith_admin.7" status="failed"')}
      </fence_history></pacemaker-result>`);
    const time = Date.UTC(2026, 0, 1, 12);
    expect(departures).toEqual({
      lost: ['c'],
      fencings: [
        { node: 'c', action: 'reboot', time },
        { node: 'c', action: 'off', time, asker: 'stonith_admin on a' },
      ],
    });
  },
);

test.each([
  [['sb'], 'the Southbound server died'],
  [['nb', 'sb'], 'the Northbound and Southbound servers died'],
  [['inventory'], 'the inventory server died'],
])('the death of %j is told as: %s', (down, why) => {
  expect(judgeHealth({ ...backup({}), down })).toMatchObject({ state: 'failed', why });
});
