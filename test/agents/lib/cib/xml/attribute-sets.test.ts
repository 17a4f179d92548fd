import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { isManagedOn } from '../../../../../agents/lib/cib/board';
import { isSticky } from '../../../../../agents/lib/cib/claims';
import { observe } from '../../../../../orchestrator/backends/pacemaker/observe';
import {
  buildCib,
  buildClone,
  buildSet,
  HAS_PACEMAKER,
  readGraph,
  useCib,
} from '../../../../orchestrator/cib-file';

const rule = (content: string) => `<rule id="rule" score="0">${content}</rule>`;
const ENDED = rule('<date_expression id="when" operation="lt" end="2020-01-01"/>');
const BEGUN = rule('<date_expression id="when" operation="gt" start="2020-01-01"/>');
const forAgent = (attributes: string) => rule(`<rsc_expression id="which" ${attributes}/>`);
const other = (sets: string) =>
  `<primitive id="other" class="ocf" provider="pacemaker" type="Dummy">${sets}</primitive>`;

function look({ primitive = '', clone = '', defaults = '', resources = '', ...options }) {
  const own = buildClone('ovn').replace('</primitive>', `${primitive}$&`).replace('</clone>', `${clone}$&`);
  const more = defaults && `<rsc_defaults>${defaults}</rsc_defaults>`;
  useCib(buildCib({ resources: own + resources, more, ...options }));
  return observe('ovn');
}

describe.skipIf(!HAS_PACEMAKER)("as Pacemaker reads them (needs Pacemaker's tools)", () => {
  const port = (value: string, attributes = '', content = '') =>
    buildSet(
      'instance_attributes',
      `p${value.replace('#', '')}`,
      { nb_master_port: value },
      attributes,
      content,
    );

  test.for<[string, object, string | undefined]>([
    [
      'the higher score',
      { primitive: port('1', 'score="-1"') + port('2', 'score="INFINITY"') + port('3', 'score="9"') },
      '2',
    ],
    ['the last of equal scores', { primitive: port('1') + port('2') }, '2'],
    ['a rule that has ended', { primitive: port('1', 'score="9"', ENDED) + port('2') }, '2'],
    ['a rule that holds', { primitive: port('2') + port('1', 'score="9"', BEGUN) }, '1'],
    [
      'a rule about the nodes',
      {
        primitive:
          port('2') +
          port(
            '1',
            'score="9"',
            rule('<expression id="e" attribute="#kind" operation="eq" value="cluster"/>'),
          ),
      },
      '1',
    ],
    [
      'a set by id-ref',
      {
        primitive: `${port('1')}<instance_attributes id-ref="p2"/>`,
        resources: other(port('2', 'score="9"')),
      },
      '2',
    ],
    [
      'a pair by id-ref',
      {
        primitive: '<instance_attributes id="i"><nvpair id-ref="p2-nb_master_port"/></instance_attributes>',
        resources: other(port('2')),
      },
      '2',
    ],
    ["the clone's", { clone: port('2') }, '2'],
    ["the primitive's over the clone's", { primitive: port('1'), clone: port('2', 'score="9"') }, '1'],
    ['#default', { primitive: port('#default') }, undefined],
  ])('a parameter: %s', async ([, options, expected]) => {
    const { resource } = await look(options);
    const probes = readGraph().match(/<attributes [^>]*master_ip[^>]*>/g)!;
    expect(new Set(probes.map((each) => /nb_master_port="(.*?)"/.exec(each)?.[1]))).toEqual(
      new Set([expected]),
    );
    expect(resource.parameters.nb_master_port).toBe(expected);
  });

  const meta = (id: string, values: Record<string, string>, attributes = '', content = '') =>
    buildSet('meta_attributes', id, values, attributes, content);
  const [off, on] = [{ 'is-managed': 'false' }, { 'is-managed': 'true' }];
  const frozen = (id: string, value: string, attributes = '', content = '') =>
    buildSet('cluster_property_set', id, { 'maintenance-mode': value }, attributes, content);

  test.for<[string, object, boolean]>([
    ['is-managed in rsc_defaults', { defaults: meta('d', off) }, false],
    ['maintenance in rsc_defaults', { defaults: meta('d', { maintenance: 'on' }) }, false],
    ['the clone over rsc_defaults', { defaults: meta('d', off), clone: meta('c', on) }, true],
    ['the primitive over the clone', { clone: meta('c', off), primitive: meta('p', on) }, true],
    [
      'a default for this agent',
      { defaults: meta('d', off, '', forAgent('class="ocf" provider="baton"')) },
      false,
    ],
    [
      'a default for another agent',
      { defaults: meta('d', off, '', forAgent('provider="baton" type="controller"')) },
      true,
    ],
    ['a set that is overruled', { clone: meta('c', on, 'score="1"') + meta('low', off) }, true],
    ['a set that has ended', { clone: meta('c', off, '', ENDED) }, true],
    ['a word that is no yes', { clone: meta('c', { 'is-managed': 'never' }) }, false],
    ['maintenance-mode that has ended', { properties: frozen('a', 'true', '', ENDED) }, true],
    [
      'maintenance-mode that is overruled',
      { properties: frozen('a', 'true') + frozen('b', 'false', 'score="1"') },
      true,
    ],
    [
      'maintenance-mode by score',
      { properties: frozen('a', 'true', 'score="1"') + frozen('b', 'false') },
      false,
    ],
  ])('whether it is managed: %s', async ([, options, expected]) => {
    const { cib, cluster } = await look(options);
    expect({ crm_mon: cluster.managed, agent: isManagedOn(cib, 'ovn', 'n1') }).toEqual({
      crm_mon: expected,
      agent: expected,
    });
  });

  test('target-role and failure-timeout come from rsc_defaults, by score', async () => {
    const defaults =
      meta('low', { 'failure-timeout': '5s' }) +
      meta('d', { 'failure-timeout': '1hour', 'target-role': 'Stopped' }, 'score="1"');
    const { resource, cluster } = await look({ defaults });
    const words = ['--resource', 'ovn-clone', '--meta', '--get-parameter', 'failure-timeout'];
    expect(execFileSync('/usr/sbin/crm_resource', words, { encoding: 'utf8' }).trim()).toBe('1hour');
    expect([resource.failureTimeout, cluster.disabled]).toEqual(['1hour', true]);
  });

  test.for(['0', '500ms', '1day', 'P1D'])('a failure-timeout of %s is none', async (value) => {
    expect(
      (await look({ clone: meta('c', { 'failure-timeout': value }) })).resource.failureTimeout,
    ).toBeUndefined();
  });

  test.for([
    ['', true],
    [meta('own', { 'resource-stickiness': '0' }), false],
  ] as const)("the VIP's own stickiness prevails over the default: %#", async ([own, expected]) => {
    const { cib, resource } = await look({
      resources: other(own),
      defaults: meta('d', { 'resource-stickiness': 'INFINITY' }),
      constraints:
        '<rsc_colocation id="c" rsc="other" with-rsc="ovn-clone" with-rsc-role="Promoted" score="INFINITY"/>',
    });
    expect(isSticky(cib, resource)).toBe(expected);
  });
});
