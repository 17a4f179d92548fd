import { expect, test } from 'vitest';
import { readCibView } from '../../../../agents/lib/cib/cib-view';
import { formatUnheldSeal } from '../../../../agents/lib/protocol/floor';

const state = (
  id,
  presence,
) => `<node_state id="${id}" ${presence}><transient_attributes><instance_attributes>
  <nvpair name="master-db" value="10${id}"/><nvpair name="baton-report-db" value="not JSON"/>
  </instance_attributes></transient_attributes></node_state>`;

const CIB = `<cib><configuration><crm_config/>
  <nodes><node id="1" uname="a"/><node id="2" uname="b"/><node id="3" uname="c"/><node id="r" uname="r" type="remote"/></nodes>
  <resources><clone id="db-clone"><primitive id="db"/></clone></resources>
  <constraints>
    <rsc_location rsc="db-clone" node="a" score="-INFINITY" role="Promoted"/>
    <rsc_location rsc="other" node="b" score="-INFINITY"/>
    <rsc_location rsc="db-clone" node="c" score="-INFINITY" role="Started"/>
  </constraints></configuration>
  <status>${state(1, 'in_ccm="true" crmd="online"')}${state(2, 'in_ccm="1700000000" crmd="1700000001"')}${state(3, 'in_ccm="0" crmd="0"')}</status></cib>`;

test("reads bans and both forms of presence, and ignores an offline node's attributes", () => {
  expect(readCibView(CIB, 'db')).toEqual({
    configured: true,
    records: {},
    lagging: {},
    nodes: [
      { name: 'a', eligible: true, score: '101', votes: true },
      { name: 'b', eligible: true, score: '102', votes: true },
      { name: 'c', eligible: false },
    ],
  });
  expect(readCibView(CIB, 'absent').configured).toBe(false);
});

test("reads a node's failed promotes, and no other failures", () => {
  const failed = (action) =>
    `<nvpair name="fail-count-db#${action}" value="2"/><nvpair name="last-failure-db#${action}" value="1798709320"/>`;
  const text = CIB.replace('crmd="online"', '$& uname="a"')
    .replace('crmd="1700000001"', '$& uname="b"')
    .replace('value="101"/>', `$&${failed('promote_0')}`)
    .replace('value="102"/>', `$&${failed('monitor_10000')}`);
  expect(readCibView(text, 'db').nodes.map(({ failedPromotes }) => failedPromotes)).toEqual([
    { count: 2, time: 1798709320_000 },
    undefined,
    undefined,
  ]);
});

test("the seal in a failed demote's reason still raises the floor once its node is offline", () => {
  const seal = { history: 'h', term: 2, tag: 't', step: 7, sealed: true };
  const failure = `<lrm_rsc_op id="db_last_failure_0" rc-code="1" exit-reason="${formatUnheldSeal({ nb: seal })}"/>`;
  const history = `<lrm><lrm_resources><lrm_resource id="db">${failure}</lrm_resource></lrm_resources></lrm>`;
  expect(readCibView(CIB.replace('crmd="0">', `crmd="0" uname="c">${history}`), 'db')).toMatchObject({
    floor: { term: 2, positions: { nb: seal }, holders: ['c'] },
    floorRecord: 'unwritten',
  });
});

test.for([
  ['down', 'promote', 0, true],
  ['down', 'promote', 1, true],
  ['down', 'monitor', 8, true],
  ['down', 'demote', 1, true],
  ['down', 'demote', 0, undefined],
  ['down', 'start', 0, undefined],
  ['down', 'stop', 0, undefined],
  // It has crashed, and is fenced before anyone is promoted.
  ['member', 'promote', 0, undefined],
] as const)(
  'an offline node, expected %s, whose last action was %s with %i, may serve: %s',
  ([expected, action, exit, serves]) => {
    const last = `<lrm_rsc_op id="db_last_0" operation="${action}" rc-code="${exit}"/>`;
    const history = `<lrm><lrm_resources><lrm_resource id="db">${last}</lrm_resource></lrm_resources></lrm>`;
    const text = CIB.replace('crmd="0">', `crmd="0" uname="c" expected="${expected}">${history}`);
    expect(readCibView(text, 'db').nodes[2]!.mayServe).toBe(serves);
  },
);

test('a cut-off CIB is an error, never a smaller cluster', () => {
  expect(() => readCibView(CIB.slice(0, -40), 'db')).toThrow(/cannot read the CIB/);
});

test.for([
  ['0', 'ignore', true],
  ['0', 'Freeze', true],
  ['0', 'stop', undefined],
  ['1', 'ignore', undefined],
] as const)(
  'with have-quorum=%s and the policy %s, the members must mind quorum themselves: %s',
  ([quorum, policy, expected]) => {
    const properties = `<cluster_property_set><nvpair name="no-quorum-policy" value="${policy}"/></cluster_property_set>`;
    const text = CIB.replace('<cib>', `<cib have-quorum="${quorum}">`).replace(
      '<crm_config/>',
      `<crm_config>${properties}</crm_config>`,
    );
    expect(readCibView(text, 'db').inquorate).toBe(expected);
  },
);
