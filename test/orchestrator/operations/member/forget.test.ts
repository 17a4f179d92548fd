import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readCibView } from '../../../../agents/lib/cib/cib-view';
import { readClaims } from '../../../../agents/lib/cib/claims';
import { readCib } from '../../../../orchestrator/backends/pacemaker/cib';
import { readFloor } from '../../../../orchestrator/backends/pacemaker/records';
import { mergeHistories } from '../../../../orchestrator/backends/pacemaker/history/read';
import { forget } from '../../../../orchestrator/operations/member/forget';
import { buildCib, buildClone, HAS_PACEMAKER, useCib } from '../../cib-file';
import { buildClaim } from '../switchover/build';
import { buildFloor } from '../../observed';

const floor = buildFloor('3.1', 'gone');
const event = { time: '2026-01-01T00:00:00.000Z', node: 'gone', who: 'ada', what: 'x', why: '', result: '' };
const awkward = `<"it's" & gone-2>`;

function useCibWithGone(changes = {}, records = {}) {
  const { text } = buildCib({
    resources: buildClone('ovn'),
    constraints: '<rsc_location id="baton-keep-out-ovn-gone" rsc="ovn-clone" node="gone" score="-INFINITY"/>',
    records: {
      ...records,
      'baton-floor-ovn': { ...floor, salvage: { node: 'gone', by: 'ada', positions: {} }, ...changes },
      'baton-claims-ovn': {
        format: 1,
        claims: ['a to gone', 'b from gone', 'c to n1'].map((each) => buildClaim(each)),
      },
      'baton-history-ovn.gone': { format: 1, events: [event] },
      'baton-history-ovn.n1': { format: 1, events: [{ ...event, node: 'n1', why: 'gone was lost' }] },
      'baton-commands-ovn': {
        format: 1,
        events: [{ ...event, why: 'to update n1, gone.', result: awkward }],
      },
    },
  });
  const state = `<node_state id="9" uname="gone"><transient_attributes id="9"><instance_attributes id="status-9">
    <nvpair id="score" name="master-ovn" value="1"/></instance_attributes></transient_attributes></node_state>`;
  return useCib({ text: text.replace('</status>', `${state}</status>`) });
}

describe.skipIf(!HAS_PACEMAKER)("on a CIB file (needs Pacemaker's tools)", () => {
  test('every record goes in one change, and the positions stay', async () => {
    const file = useCibWithGone();
    const errors = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    onTestFinished(() => errors.mockRestore());
    await forget('gone', { yes: true });
    expect(errors).toHaveBeenCalledWith(expect.stringContaining('the last holder'));
    await forget('gone', {});

    const cib = await readCib();
    expect(readFloor(cib, 'ovn')).toEqual({ kind: 'read', value: { ...floor, holders: [] } });
    expect(readClaims(cib, 'ovn').claims).toEqual([buildClaim('c to n1')]);
    expect(mergeHistories(cib, 'ovn').events).toMatchObject([
      { node: 'n1', why: '(forgotten) was lost' },
      { node: '(forgotten)', why: 'to update n1, (forgotten).', result: awkward },
    ]);
    expect(readFileSync(file, 'utf8')).toContain(' epoch="2"');
    expect(readFileSync(file, 'utf8')).not.toMatch(/baton-keep-out|master-ovn|baton-history-ovn.gone/);
  });

  test.each([
    [3, ['gone']],
    [2, []],
  ])('its list of lagging members from term %i stays only if it bars them', async (term, left) => {
    const at = { ...Object.values(floor.positions)[0], term };
    const record = { format: 1, nodes: ['n1', 'n2'], at, master: true, serial: 1 };
    useCibWithGone({ holders: ['gone', 'n1'] }, { 'baton-lagging-ovn.gone': record });
    const errors = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
    onTestFinished(() => errors.mockRestore());
    await forget('gone', { yes: true });
    expect(errors.mock.calls.filter(([text]) => String(text).includes('baton salvage'))).toHaveLength(
      left.length,
    );
    expect(Object.keys(readCibView((await readCib()).text, 'ovn').lagging)).toEqual(left);
  });

  test.each([
    ['n3', {}, 'still-a-node'],
    ['gone', { format: 2 }, 'unreadable-record'],
  ])('%s with the floor %j is refused: %s', async (node, changes, code) => {
    const file = useCibWithGone(changes);
    const before = readFileSync(file, 'utf8');
    await expect(forget(node, { yes: true })).rejects.toMatchObject({ exit: 3, reason: { code } });
    expect(readFileSync(file, 'utf8')).toBe(before);
  });
});
