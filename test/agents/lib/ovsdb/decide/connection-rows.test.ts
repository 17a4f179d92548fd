import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readConnectionRow } from '../../../../../agents/member/ports/client-connection';
import { explainConflict, planConnectionRows } from '../../../../../agents/lib/ovsdb/decide/connection-rows';
import type { Row } from '../../../../../schemas/datum';

const VIP = 'ptcp:6642:192.0.2.100';
const NEW_VIP = 'ptcp:6642:192.0.2.101';
const OWN = { external_ids: ['map', [['baton-managed', 'true']]] };

const row = (target: string, more: Row = {}): Row => ({
  _uuid: target,
  target,
  inactivity_probe: 5000,
  role: '',
  read_only: false,
  external_ids: ['map', []],
  other_config: ['map', []],
  ...more,
});

const tableOf = (rows: Row[], isNew = false) => ({
  globalTable: 'G',
  rows: rows.map(readConnectionRow),
  isNew,
});

/** The rows after the plan is carried out. A second plan must find nothing to do. */
function settle(before: Row[], target: string, { isNew = false, probeMilliseconds = 5000 } = {}) {
  const wanted = { target, probeMilliseconds };
  let rows = before;
  for (const operation of planConnectionRows(tableOf(rows, isNew), wanted)) {
    const {
      op,
      row: values,
      where,
      mutations,
    } = operation as { op: string; row?: Row; where?: unknown[][]; mutations?: unknown[][] };
    if (op === 'insert') rows = [...rows, row('new', values)];
    if (op === 'update')
      rows = rows.map((each) => (each._uuid === where?.[0]?.[2] ? { ...each, ...values } : each));
    if (mutations?.[0]?.[1] === 'delete') rows = rows.filter(({ _uuid }) => _uuid !== mutations[0]![2]);
  }
  expect(planConnectionRows(tableOf(rows), wanted)).toEqual([]);
  return rows;
}
const targets = (rows: Row[]) => rows.map(({ target }) => target);

test("Baton's row follows the parameters, and keeps a role that it was given", () => {
  const rows = settle([row(VIP, { ...OWN, role: 'r' })], NEW_VIP, { probeMilliseconds: 0 });
  expect(rows).toMatchObject([{ target: NEW_VIP, inactivity_probe: 0, role: 'r' }]);
});

test("the stock agent's row becomes Baton's, whether the VIP changes then or later", () => {
  expect(targets(settle([row(VIP)], NEW_VIP, { isNew: true }))).toEqual([NEW_VIP]);
  const adopted = settle([row(VIP), row('ptcp:7000')], VIP, { isNew: true });
  expect(targets(settle(adopted, NEW_VIP))).toEqual([NEW_VIP, 'ptcp:7000']);
});

test('another spelling of the same listener stays, so that its clients do', () => {
  for (const target of ['ptcp:6642:[2001:DB8:0::1]', 'ptcp:6642:2001:db8::1'])
    expect(settle([row(target)], 'ptcp:6642:[2001:db8::1]', { isNew: true })).toMatchObject([
      { target, ...OWN },
    ]);
});

test('a probe that was tuned by hand lasts until the parameter is set', () => {
  const adopted = settle([row(VIP, { inactivity_probe: 60_000 })], VIP, { isNew: true });
  expect(adopted[0]!.inactivity_probe).toBe(60_000);
  const set = settle(adopted, VIP, { probeMilliseconds: 9000 });
  expect(set[0]!.inactivity_probe).toBe(9000);
  expect(settle(set, VIP)[0]!.inactivity_probe).toBe(5000);
});

test.for<[string, Row, boolean]>([
  ['made after the first promotion', row(VIP), false],
  ['with a role', row(VIP, { role: 'ovn-controller' }), true],
  ['with TLS', row('pssl:6642:192.0.2.100'), true],
  ['with no address', row('ptcp:6642'), true],
  ['on every IPv6 address', row('ptcp:6642:[::]'), false],
])("an operator's row %s stands in for Baton's", ([, theirs, isNew]) => {
  expect(settle([theirs], VIP, { isNew, probeMilliseconds: 9000 })).toEqual([theirs]);
});

test("a lone row on the loopback is not the stock agent's", () => {
  expect(targets(settle([row('ptcp:6642:127.0.0.1')], VIP, { isNew: true }))).toEqual([
    'ptcp:6642:127.0.0.1',
    VIP,
  ]);
});

test('a new VIP does not lift the role that clients had on the old one', () => {
  const theirs = row(VIP, { role: 'ovn-controller' });
  expect(settle([theirs], NEW_VIP)).toMatchObject([theirs, { target: NEW_VIP, role: 'ovn-controller' }]);
});

test.for([
  ['ptcp:6642', 'pssl:6642:192.0.2.100', 'lets clients in without it'],
  ['ptcp:6642:127.0.0.1', 'ptcp:6642:0.0.0.0', 'only one of'],
  ['pssl:6642', VIP, 'none'],
  ['ptcp:6642:127.0.0.1', VIP, 'none'],
])('the conflict of %s with %s', ([theirs, target, words]) => {
  const table = tableOf([row(theirs!)]);
  expect(explainConflict(table, { target: target!, probeMilliseconds: 0 }) ?? 'none').toContain(words);
});

test("once Baton keeps the table, no operator's row ever changes, and the port is always served", () => {
  const target = fc
    .tuple(
      fc.constantFrom('ptcp', 'pssl'),
      fc.constantFrom(6642, 7000),
      fc.constantFrom('192.0.2.100', '192.0.2.101', '0.0.0.0', '[::]', '[2001:db8::1]'),
    )
    .map((parts) => parts.join(':'));
  fc.assert(
    fc.property(
      fc.uniqueArray(target, { maxLength: 3 }),
      fc.array(target, { maxLength: 4 }),
      (made, changes) => {
        const theirs = made.map((each) => row(each));
        let rows = theirs;
        for (const wanted of changes) {
          rows = settle(rows, wanted);
          expect(rows.slice(0, theirs.length)).toEqual(theirs);
          expect(new Set(targets(rows)).size).toBe(rows.length);
          expect(targets(rows).map((each) => String(each).slice(5, 9))).toContain(wanted.slice(5, 9));
        }
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});
