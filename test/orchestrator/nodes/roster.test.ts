import { expect, test } from 'vitest';
import { findMismatch, rankNodes, readRoster } from '../../../orchestrator/nodes/roster';

const roster = readRoster(`<cib><configuration>
  <crm_config><cluster_property_set><nvpair name="cluster-name" value="east"/></cluster_property_set></crm_config>
  <nodes><node uname="a"/><node uname="b"/><node uname="c"/><node uname="guest" type="remote"/></nodes>
</configuration><status>
  <node_state uname="a" join="member"/><node_state uname="b" join="down"/><node_state uname="c" join="member"/>
</status></cib>`);

test('nodes that were online are tried first, a lost one last, and a remote one never', () => {
  expect(rankNodes(roster, ['a'])).toEqual(['c', 'b', 'a']);
});

test('a namesake in another cluster, or a node that has not joined, does not take over', () => {
  expect(findMismatch(roster, 'c', roster)).toBeUndefined();
  expect(findMismatch(roster, 'c', { ...roster, cluster: 'west' })).toContain('another cluster');
  expect(findMismatch(roster, 'stranger', roster)).toContain('another cluster');
  expect(findMismatch(roster, 'b', roster)).toContain('not joined');
});
