import { describe, expect, test } from 'vitest';
import { readCibView } from '../../../../agents/lib/cib/cib-view';
import { arbitrate } from '../../../../agents/lib/protocol/arbiter';
import { advanceClaims, fileClaim, releaseClaim } from '../../../../orchestrator/backends/pacemaker/claims';
import { observe } from '../../../../orchestrator/backends/pacemaker/observe';
import { HAS_PACEMAKER } from '../../cib-file';
import { buildClaim } from '../../operations/switchover/build';
import { useRunningCib } from '../../operations/switchover/running-cib';

const to = (node: string) => ({ name: 'switchover', kind: 'switchover' as const, to: node });
const look = async () => (await observe('ovn')).cluster;
const step = async () => advanceClaims(await observe('ovn'));
const inMinutes = (minutes: number) =>
  new Date(Date.now() + minutes * 60_000).toISOString().replace(/\.\d+/, '');

describe.skipIf(!HAS_PACEMAKER)("on a CIB file (needs Pacemaker's tools)", () => {
  test.each(['3.2', '3.7'])('a claim is filed, re-aimed and released, under schema %s', async (schema) => {
    const cib = useRunningCib({ schema, stickiness: '1000' });
    expect(await cib.schedule()).toBe('n1');
    await fileClaim('ovn', to('n2'));
    expect(await cib.schedule()).toBe('n2');
    await fileClaim('ovn', to('n3'));
    expect(await cib.schedule()).toBe('n3');
    expect(await look()).toMatchObject({
      claims: [to('n3')],
      constraints: [{ kind: 'hand-over-to', node: 'n3' }],
      placements: [],
    });

    const before = cib.read();
    await step();
    expect(cib.read()).toBe(before);
    await releaseClaim('ovn', 'switchover');
    await releaseClaim('ovn', 'switchover');
    expect(cib.read()).not.toMatch(/hand-over|baton-claims/);
  });

  test('with no one to remove it, a hand-over outlasts promote, lapses, and spares an unfit target', async () => {
    const cib = useRunningCib();
    cib.edit(
      '</primitive>',
      '<operations><op id="p" name="promote" interval="0" timeout="10min"/></operations></primitive>',
    );
    await fileClaim('ovn', to('n2'));
    expect(await cib.schedule('--set-datetime', inMinutes(11))).toBe('n2');
    expect(await cib.schedule('--set-datetime', inMinutes(13))).toBe('n1');
    expect(await cib.schedule('--node-down', 'n2')).toBe('n1');
    await cib.setScore('n2', '-INFINITY');
    expect(await cib.schedule()).toBe('n1');
    await cib.setScore('n2');
    await cib.setScore('n1', '-INFINITY');
    expect(await cib.schedule()).toBe('n3');
  });

  test('a master that its VIP anchors is pushed off, and may be promoted again once it has been demoted', async () => {
    const cib = useRunningCib({ stickiness: 'INFINITY' });
    await fileClaim('ovn', to('n3'));
    expect((await look()).placements).toEqual([]);
    expect(await cib.schedule()).toBe('n3');
    await cib.setScore('n1', '100');
    for (const node of ['n2', 'n3']) await cib.setScore(node, '-INFINITY');
    expect(await cib.schedule()).toBe('n1');
  });

  test.for([
    ['score', 'score="100000"', 'score="-INFINITY"'],
    ['node', /(#uname.*)value="n2"/, '$1value="n3"'],
    ['end', /end="\d+/, 'end="2001'],
  ] as const)('a constraint whose %s was edited is written again', async ([, from, replacement]) => {
    const cib = useRunningCib();
    await fileClaim('ovn', to('n2'));
    cib.edit(from, replacement);
    expect(await cib.schedule()).not.toBe('n2');
    await step();
    expect(await cib.schedule()).toBe('n2');
    expect((await look()).constraints).toHaveLength(1);
  });

  const ban = (
    body: string,
  ) => `<rsc_location id="cli-ban" rsc="ovn-clone"><rule id="r" role="Promoted" score="-INFINITY">
    <expression id="e" attribute="#uname" operation="eq" value="n2"/>${body}</rule></rsc_location>`;
  const until = (year: number) =>
    `<date_expression id="d" operation="lt" end="${year}-01-01 00:00:00 +01:00"/>`;
  const setting = (name: string) =>
    `<node id="2" uname="n2"><instance_attributes id="i"><nvpair id="v" name="${name}" value="on"/></instance_attributes></node>`;
  const NODE = '<node id="2" uname="n2"/>';

  test.for<[string, string | RegExp, string]>([
    ['moving', '</constraints>', `${ban(until(2001))}$&`],
    ['constrained', '</constraints>', `${ban(until(2201))}$&`],
    ['constrained', '</constraints>', '<rsc_location id="x" rsc="vip" node="n2" score="-INFINITY"/>$&'],
    [
      'constrained',
      '</constraints>',
      '<rsc_location id="x" rsc="ovn-clone" node="n1" role="Promoted" score="INFINITY"/>$&',
    ],
    ['standby', NODE, setting('standby')],
    ['maintenance', NODE, setting('maintenance')],
    ['unmanaged', '<meta_attributes id="ovn-m">', '$&<nvpair id="u" name="is-managed" value="false"/>'],
    [
      'no-master',
      /operation="promote" call-id="2" rc-code="0" op-status="0"/,
      'operation="promote" call-id="-1" rc-code="193" op-status="-1"',
    ],
  ])('the agent and the command both say %s (%#)', async ([code, from, replacement]) => {
    const cib = useRunningCib({
      records: { 'baton-claims-ovn': { format: 1, claims: [buildClaim('a to n2')] } },
    });
    cib.edit(from, replacement);
    for (const board of [await look(), readCibView(cib.read(), 'ovn').steering!.board])
      expect(arbitrate(board).verdicts).toMatchObject([{ code }]);
  });

  test('a record that cannot be read is never written over', async () => {
    const cib = useRunningCib({ records: { 'baton-claims-ovn': { format: 2 } } });
    const before = cib.read();
    await expect(fileClaim('ovn', to('n2'))).rejects.toThrow('unreadable-record');
    await expect(releaseClaim('ovn', 'switchover')).rejects.toThrow('unreadable-record');
    await step();
    expect(cib.read()).toBe(before);
  });
});
