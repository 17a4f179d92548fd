import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { findGuest, findHost, isVacated } from '../../../../agents/lib/cib/bundle';
import { parseCib } from '../../../../agents/lib/cib/cib';
import { readCibView } from '../../../../agents/lib/cib/cib-view';
import { defineOwnConstraint } from '../../../../agents/lib/cib/own-constraints';
import { observe } from '../../../../orchestrator/backends/pacemaker/observe';
import { buildCib, HAS_PACEMAKER, SHARED_CIBS, useCib } from '../../../orchestrator/cib-file';

const parse = (text: string) => parseCib(text);

describe('the history of the containers', () => {
  const resources = '<bundle id="b"><podman image="i" replicas="2"/><primitive id="db"/></bundle>';
  const report = JSON.stringify({
    format: 1,
    role: 'master',
    databases: {},
    installed: {},
    running: {},
    problems: [],
  });
  /** Each of `last` is one container's last operation, result and status on n1. */
  function cibWith(...last: string[]) {
    const histories = last.map((each, at) => {
      const [operation, result, status = '0'] = each.split(' ');
      const entry = `id="b-podman-${at}_last_0" operation="${operation}" rc-code="${result}" op-status="${status}"`;
      return `<lrm_resource id="b-podman-${at}"><lrm_rsc_op ${entry}/></lrm_resource>`;
    });
    const n1 = `<lrm><lrm_resources>${histories.join('')}</lrm_resources></lrm><transient_attributes><instance_attributes>
      <nvpair name="baton-report-db" value='${report}'/><nvpair name="master-db" value="1000"/>
      </instance_attributes></transient_attributes>`;
    return parse(buildCib({ resources, states: { n1 } }).text);
  }

  test.each([
    ['a start', ['monitor 7', 'start 0'], 'b-1', false],
    ['a probe that found it', ['monitor 0', 'monitor 7'], 'b-0', false],
    ['a stop under way', ['stop 193 -1', 'monitor 7'], 'b-0', false],
    ['a stop', ['stop 0', 'monitor 7'], undefined, true],
    ['a start under way', ['start 193 -1', 'monitor 7'], undefined, true],
    ['a failed stop', ['stop 1', 'monitor 7'], undefined, false],
    ['a refresh half done', ['monitor 7'], undefined, false],
    ['a probe under way', ['monitor 7', 'monitor 193 -1'], undefined, false],
  ])('after %s', (_, last, guest, vacated) => {
    const cib = cibWith(...last);
    expect(findGuest(cib, 'db', 'n1')).toBe(guest);
    expect(isVacated(cib, 'db', 'n1')).toBe(vacated);
    if (guest) expect(findHost(cib, 'db', guest)).toBe('n1');
    const { report: seen, score } = readCibView(cib.text, 'db').nodes[0]!;
    expect([seen?.role, score]).toEqual(vacated ? [undefined, undefined] : ['master', '1000']);
  });
});

describe.skipIf(!HAS_PACEMAKER || !existsSync(SHARED_CIBS))(
  "TripleO (needs Pacemaker's tools and ../shared)",
  () => {
    const ID = 'ovndb_servers';
    const RESOURCE = { id: ID, parent: { id: 'ovn-dbs-bundle' } };
    const tool = (name: string, ...words: string[]) =>
      execFileSync(`/usr/sbin/${name}`, words, { encoding: 'utf8' });
    const readSaved = () => parse(tool('cibadmin', '--query'));
    /** Uncompressed, so that the tools can write to it. */
    function useSteady() {
      useCib({ shared: 'ovn-tripleo-vip-steady.xml.bz2' });
      return useCib(readSaved());
    }
    const constrain = (xml: string) => tool('cibadmin', '--create', '--scope=constraints', '--xml-text', xml);
    const listMoves = (file: string) =>
      [
        ...tool('crm_simulate', '--run', '--xml-file', file).matchAll(
          /\* (Demote|Promote) +ovndb_servers.* (\S+) \)/g,
        ),
      ].map(([, action, guest]) => `${action} ${guest}`);

    test('replicas are found on their hosts, and only the invited hosts are eligible', () => {
      const cib = parse(readFileSync(useSteady(), 'utf8'));
      const hosts = [0, 1, 2].map((at) => findHost(cib, ID, `ovn-dbs-bundle-${at}`));
      expect(hosts).toEqual(['controller-2', 'controller-0', 'controller-1']);
      const { nodes, stockMaster } = readCibView(cib.text, ID);
      expect(nodes).toHaveLength(9);
      expect(nodes.filter(({ eligible }) => eligible).map(({ name, score }) => `${name} ${score}`)).toEqual([
        'controller-0 5',
        'controller-1 5',
        'controller-2 10',
      ]);
      expect(stockMaster).toBe('controller-2');
    });

    test("Pacemaker 2.0's history is read, and a node under pcs's ban is still waited for", () => {
      useCib({ shared: 'ovn-tripleo-2.0-original.xml' });
      const cib = readSaved();
      expect(findGuest(cib, ID, 'controller-1')).toBe('ovn-dbs-bundle-1');
      expect(readCibView(cib.text, ID).nodes.map(({ eligible }) => eligible)).toEqual([true, true, true]);
    });

    test('a hand-over moves the master to the host that it names, once its guest has a score', async () => {
      const file = useSteady();
      const wish = { kind: 'hand-over-to', node: 'controller-1', expires: Date.now() + 600_000 } as const;
      constrain(defineOwnConstraint(readSaved(), RESOURCE, wish).xml);
      expect(listMoves(file)).toEqual([]);

      const scored = `<instance_attributes id="status-ovn-dbs-bundle-2"><nvpair id="p" name="master-${ID}" value="100"/></instance_attributes>`;
      tool('cibadmin', '--modify', '--scope=status', '--xml-text', scored);
      expect(listMoves(file)).toEqual(['Demote ovn-dbs-bundle-0', 'Promote ovn-dbs-bundle-2']);
      const { constraints, placements } = (await observe(ID)).cluster;
      expect(constraints).toMatchObject([{ node: 'controller-1', expires: expect.any(Number) }]);
      expect(placements.filter(({ score }) => score !== 0)).toEqual([]);
    });

    test("an operator's ban of the master from a guest node is shown on its host", async () => {
      useSteady();
      constrain(
        '<rsc_location id="ban" rsc="ovn-dbs-bundle" node="ovn-dbs-bundle-1" role="Promoted" score="-INFINITY"/>',
      );
      const { placements } = (await observe(ID)).cluster;
      expect(placements.filter(({ score }) => score !== 0)).toEqual([
        { id: 'ban', node: 'controller-0', score: -1_000_000, on: 'master' },
      ]);
    });
  },
);
