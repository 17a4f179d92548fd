import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { listOperations, readTimeout } from '../../../../agents/lib/cib/operations';
import { requirePrimitive } from '../../../../agents/lib/cib/resources';
import { patchCib, readCib } from '../../../../orchestrator/backends/pacemaker/cib';
import { observe } from '../../../../orchestrator/backends/pacemaker/observe';
import { findResource } from '../../../../orchestrator/backends/pacemaker/resource';
import {
  notingStockMaster,
  planConfiguration,
  planStockConfiguration,
} from '../../../../orchestrator/operations/adopt/configuration';
import {
  enteringMaintenance,
  listDependents,
  listRestarted,
  leavingMaintenance,
} from '../../../../orchestrator/operations/adopt/clone/maintenance';
import { buildCib, buildSet, HAS_PACEMAKER, readGraph, useCib } from '../../cib-file';

const stock = (inside = '', meta = '') => `<clone id="c">
  <primitive id="ovn" class="ocf" provider="ovn" type="ovndb-servers">
    <instance_attributes id="p"><nvpair id="ip" name="master_ip" value="192.0.2.10"/></instance_attributes>
    ${inside}
  </primitive>
  <meta_attributes id="m"><nvpair id="pr" name="promotable" value="true"/>${meta}</meta_attributes>
</clone>`;
const dummy = (id) => `<primitive id="${id}" class="ocf" provider="pacemaker" type="Dummy"/>`;
const VIP = `<primitive id="vip" class="ocf" provider="heartbeat" type="IPaddr2">
  <instance_attributes id="v"><nvpair id="v-ip" name="ip" value="192.0.2.10"/></instance_attributes></primitive>`;

/** Applies what `plan` gives, and returns the configuration's lines. */
async function patch(plan) {
  const cib = await readCib();
  expect(await patchCib(cib, plan(cib, findResource(cib, undefined)))).toBe(true);
  return readLines();
}
const readLines = async () =>
  (await readCib()).text
    .split('\n')
    .slice(1)
    .map((line) => line.trim());

describe.skipIf(!HAS_PACEMAKER)('on a saved CIB', () => {
  test('only what is too short or missing is changed, and a revert undoes just that', async () => {
    const operations = `<operations>
      <op id="start" name="start" interval="0" timeout="200s"/>
      <op id="promote" name="promote" interval="0" timeout="50"/>
      <op id="ovn-stop-interval-0s" name="monitor" interval="10s" role="Slave"/></operations>`;
    useCib(
      buildCib({
        resources: stock(operations, '<nvpair id="n" name="notify" value="false"/>'),
        schema: '3.2',
      }),
    );
    const before = await readLines();
    let plan;
    const adopted = await patch(
      (cib, resource) => (plan = planConfiguration(cib, resource, { nb_peer_port: '7643' })).changes,
    );
    expect(plan.sentences).toEqual([
      'raise the timeout of stop to 60s',
      'raise the timeout of promote to 120s',
      'raise the timeout of demote to 60s',
      'add the Promoted monitor',
      'raise the timeout of the Unpromoted monitor to 60s',
      'set notify=true',
      'set failure-timeout=120s',
      'set nb_peer_port=7643',
    ]);
    expect(adopted.join('\n')).toMatch(/name="monitor" interval="11s" timeout="60s" role="Master"/);
    expect(findResource(await readCib(), 'ovn')).toMatchObject({
      agent: 'baton',
      failureTimeout: '120s',
      parameters: { nb_peer_port: '7643' },
    });

    const reverted = await patch(
      (cib, resource) => planStockConfiguration(cib, resource, 'ovn', plan.undo).changes,
    );
    const normal = (lines) => lines.map((line) => line.replace(/\/?>$/, '').split(' ').sort().join(' '));
    expect(normal(reverted)).toEqual(normal(before));
  });

  describe('with sets that are given by id-ref', () => {
    const other = (score) => `<primitive id="other" class="ocf" provider="pacemaker" type="Dummy">
      ${buildSet('instance_attributes', 'shared', { manage_northd: 'true', nb_peer_port: '1' }, score)}
      ${buildSet('meta_attributes', 'quiet', { notify: 'false' }, score)}</primitive>`;
    const sharing = (inside) => stock(inside).replace('</clone>', '<meta_attributes id-ref="quiet"/>$&');
    const SET = '<instance_attributes id-ref="shared"/>';
    const PAIRS = `<instance_attributes id="q"><nvpair id-ref="shared-manage_northd"/>
      <nvpair id-ref="shared-nb_peer_port" name="nb_peer_port"/></instance_attributes>`;
    const ask = (id, ...words) =>
      execFileSync('/usr/sbin/crm_resource', ['--resource', id, ...words], { encoding: 'utf8' }).trim();
    const get = (id, name, ...more) => ask(id, '--get-parameter', name, ...more);

    test.each([
      ['a set', SET, ''],
      ['a set with a score', SET, 'score="50"'],
      ['pairs', PAIRS, ''],
    ])('%s: the new values prevail, and the other resource keeps its own', async (_, inside, score) => {
      useCib(buildCib({ resources: other(score) + sharing(inside) }));
      const given = { manage_northd: 'no', nb_peer_port: '7643' };
      let plan;
      await patch((cib, resource) => (plan = planConfiguration(cib, resource, given)).changes);
      expect([get('ovn', 'manage_northd'), get('ovn', 'nb_peer_port')]).toEqual(['no', '7643']);
      expect(get('c', 'notify', '--meta')).toBe('true');
      expect([get('other', 'manage_northd'), get('other', 'notify', '--meta')]).toEqual(['true', 'false']);

      await patch((cib, resource) => planStockConfiguration(cib, resource, 'ovn', plan.undo).changes);
      expect([get('c', 'notify', '--meta'), get('other', 'nb_peer_port')]).toEqual(['false', '1']);
    });

    test('a revert spells a shared flag for the stock agent, and says what it cannot remove', async () => {
      useCib(buildCib({ resources: other('') + sharing(SET) }));
      let plan;
      await patch(
        (cib, resource) => (plan = planStockConfiguration(cib, resource, 'ovn', undefined)).changes,
      );
      expect([get('ovn', 'manage_northd'), get('other', 'manage_northd')]).toEqual(['yes', 'true']);
      expect(plan.sentences).toEqual([
        'set manage_northd=yes',
        'leave nb_peer_port in the set that it shares, where the stock agent ignores it',
      ]);
    });
  });

  describe('with a list of operations that is shared by id-ref', () => {
    const LIST = `<operations id="ops">
      <op id="start" name="start" interval="0" timeout="30s"/>
      <op id="stop" name="stop" interval="0" timeout="90s" on-fail="block"/>
      <op id="watch" name="monitor" interval="10s">${buildSet('meta_attributes', 'w', { timeout: '70s' })}</op>
    </operations>`;
    const NO_FENCING = buildSet('cluster_property_set', 'no-fencing', { 'stonith-enabled': 'false' });
    const REFERENCE = '<operations id-ref="ops"/>';
    async function readOperations(id) {
      const primitive = requirePrimitive(await readCib(), id);
      return listOperations(primitive).map((each) => `${each.name} ${readTimeout(primitive, each) / 1000}`);
    }

    test.each([
      ['the other resource', LIST, REFERENCE],
      ['the adopted resource', REFERENCE, LIST],
    ])('where %s holds the list, the other keeps its operations', async (_, theirs, ours) => {
      useCib(buildCib({ resources: dummy('other').replace('/>', `>${theirs}</primitive>`) + stock(ours) }));
      const before = ['start 30', 'stop 90', 'monitor 70'];
      let plan;
      await patch((cib, resource) => (plan = planConfiguration(cib, resource, {})).changes);
      expect(await readOperations('other')).toEqual(before);
      expect(await readOperations('ovn')).toEqual([
        ...['start 120', 'stop 90', 'monitor 70'],
        ...['promote 120', 'demote 60', 'monitor 60'],
      ]);
      expect(plan.sentences[0]).toBe(
        'copy the operations that it shares, so that other resources keep theirs',
      );
      expect((await readCib()).text.match(/on-fail="block"/g)).toHaveLength(2);

      await patch((cib, resource) => planStockConfiguration(cib, resource, 'ovn', plan.undo).changes);
      expect([await readOperations('other'), await readOperations('ovn')]).toEqual([before, before]);
    });

    test("one that is made from a template does not gain the template's operations", async () => {
      const template = `<template id="kind" class="ocf" provider="pacemaker" type="Dummy">
        <operations><op id="often" name="monitor" interval="7s" role="Stopped"/></operations></template>`;
      const other = `<primitive id="other" template="kind">${REFERENCE}</primitive>`;
      useCib(buildCib({ resources: template + other + stock(LIST), properties: NO_FENCING }));
      const listMonitors = () =>
        [...new Set(readGraph().match(/(?<=operation_key=")other_monitor_\d+/g))].sort();
      expect(listMonitors()).toEqual(['other_monitor_0', 'other_monitor_10000']);
      await patch((cib, resource) => planConfiguration(cib, resource, {}).changes);
      expect(listMonitors()).toEqual(['other_monitor_0', 'other_monitor_10000']);
    });
  });

  test('all that needs the clone or the VIP is held, over the operator’s own settings, and nothing else', async () => {
    const own =
      '<meta_attributes id="o"><nvpair id="o-m" name="maintenance" value="false"/></meta_attributes>';
    const resources = [
      stock(own),
      `<group id="g">${VIP}${dummy('proxy')}</group>`,
      ...['after', 'beside', 'before', 'apart'].map(dummy),
    ];
    const constraints = `
      <rsc_colocation id="1st" rsc="beside" with-rsc="after" score="INFINITY"/>
      <rsc_order id="2nd" first="proxy" then="after"/>
      <rsc_order id="3rd" first="before" then="c"/>`.replaceAll('id="', 'id="k');
    useCib(buildCib({ resources: resources.join(''), constraints }));
    const [cib, before] = [await readCib(), await readLines()];
    expect(listDependents(cib, findResource(cib, undefined))).toEqual(['c', 'g', 'after', 'beside']);

    await patch(enteringMaintenance);
    const { cib: held, resource, cluster } = await observe(undefined);
    expect(cluster.managed).toBe(false);
    expect(enteringMaintenance(held, resource)).toEqual([]);
    expect(await patch(leavingMaintenance)).toEqual(before);
  });

  test('only a mandatory order after the members’ start restarts anything', async () => {
    const constraints = `
      <rsc_order id="o1" first="c" then="a"/>
      <rsc_order id="o2" first="c" first-action="promote" then="b" then-action="start"/>
      <rsc_order id="o3" first="c" then="d" kind="Optional"/>`;
    useCib(buildCib({ resources: stock() + ['a', 'b', 'd'].map(dummy).join(''), constraints }));
    const cib = await readCib();
    expect(listRestarted(cib, findResource(cib, undefined))).toEqual(['a']);
  });

  test('the stock agent’s note of its master is written, moved and removed', async () => {
    useCib(buildCib({ resources: stock() }));
    const before = await readLines();
    await patch((cib) => notingStockMaster(cib, 'n1'));
    expect((await patch((cib) => notingStockMaster(cib, 'n2'))).join()).toMatch(
      /name="OVN_REPL_INFO" value="n2"/,
    );
    expect(await patch((cib) => notingStockMaster(cib, undefined))).toEqual(before);
  });
});
