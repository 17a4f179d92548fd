import { describe, expect, test } from 'vitest';
import { readCibView } from '../../../../agents/lib/cib/cib-view';
import { readLocations } from '../../../../agents/lib/cib/locations';
import { observe } from '../../../../orchestrator/backends/pacemaker/observe';
import {
  buildCib,
  buildClone,
  buildSet,
  HAS_PACEMAKER,
  listStarts,
  OPT_IN,
  useCib,
} from '../../../orchestrator/cib-file';

let serial = 0;
const tag = (name: string, attributes: string, content = '') =>
  `<${name} id="x${++serial}" ${attributes}>${content}</${name}>`;
const is = (attribute: string, operation: string, value?: string, more = '') =>
  tag(
    'expression',
    `attribute="${attribute}" operation="${operation}" ${value ? `value="${value}"` : ''} ${more}`,
  );
const date = (attributes: string, content = '') => tag('date_expression', attributes, content);
const rule = (score: string, content: string, more = '') => tag('rule', `score="${score}" ${more}`, content);
const ruled = (score: string, content: string, more = '') =>
  tag('rsc_location', 'rsc="ovn-clone"', rule(score, content, more));
const ban = (content: string, more = '') => ruled('-INFINITY', content, more);
const on = (node: string, score: string, target = 'rsc="ovn-clone"') =>
  tag('rsc_location', `${target} node="${node}" score="${score}"`);
const N3 = () => is('#uname', 'eq', 'n3');
const attributes = (node: string, values: Record<string, string>) =>
  buildSet('instance_attributes', `${node}-a`, values);
const transient = (node: string, values: Record<string, string>) =>
  `<transient_attributes id="${node}">${buildSet('instance_attributes', `status-${node}`, values)}</transient_attributes>`;
const inSet = (score: string, attributes = '') =>
  tag(
    'rsc_location',
    `node="n3" score="${score}"`,
    tag('resource_set', attributes, '<resource_ref id="ovn-clone"/>'),
  );

const NODES = {
  n1: attributes('n1', { kind: 'db', cores: '16', os: '1.10', 'ovn-weight': '5' }),
  n2: attributes('n2', { kind: 'DB', cores: '10', os: '1.9', 'ovn-weight': '0' }),
  n3: attributes('n3', { cores: '9', os: '1.2', 'ovn-weight': '-INFINITY' }),
};
const optIn = { properties: OPT_IN };
const ALL = 'n1 n2 n3';

async function judge(
  constraints: string,
  { properties = '', ...options }: Parameters<typeof buildCib>[0] = {},
) {
  const unfenced = buildSet('cluster_property_set', 'unfenced', { 'stonith-enabled': 'false' });
  const cib = buildCib({
    resources: buildClone('ovn'),
    nodes: NODES,
    constraints,
    properties: unfenced + properties,
    ...options,
  });
  useCib(cib);
  const seen = await observe(undefined);
  const eligible = readCibView(cib.text, 'ovn').nodes.filter((each) => each.eligible);
  return {
    scheduler: listStarts('ovn').join(' '),
    agent: eligible.map(({ name }) => name).join(' '),
    command: seen.cluster.members.map(({ node }) => node).join(' '),
    barredNow: readLocations(seen.cib, seen.resource, [])
      .filter((each) => each.on === 'member' && each.score < 0)
      .map(({ node }) => node),
  };
}

describe.skipIf(!HAS_PACEMAKER)("the members (needs Pacemaker's tools)", () => {
  test.for<[string, string, string, object?]>([
    ['a ban', on('N3', '-INFINITY'), 'n1 n2'],
    ['any score below 0', on('n3', '-5') + on('n2', '-5') + on('n2', '5'), 'n1 n2'],
    ['a ban and a preference', on('n3', '-INFINITY') + on('n3', 'INFINITY'), 'n1 n2'],
    ['a ban of the backups', on('n3', '-INFINITY', 'rsc="ovn-clone" role="Unpromoted"'), 'n1 n2'],
    ['a ban of the master', on('n3', '-INFINITY', 'rsc="ovn-clone" role="Promoted"'), ALL],
    ['#uname', ban(N3()), 'n1 n2'],
    ['#id and #kind', ban(is('#id', 'eq', '1') + is('#kind', 'ne', 'remote')), 'n2 n3'],
    ['an attribute that differs', ban(is('kind', 'ne', 'db')), 'n1 n2'],
    ['an attribute that is missing', ban(is('kind', 'not_defined')), 'n1 n2'],
    ['numbers', ban(is('cores', 'lt', '10')), 'n1 n2'],
    ['numbers as text', ban(is('cores', 'lt', '15', 'type="string"')), 'n1 n3'],
    ['fractions', ban(is('os', 'lte', '1.2')), 'n2'],
    ['versions', ban(is('os', 'lte', '1.2', 'type="version"')), 'n1 n2'],
    ['and', ban(N3() + is('kind', 'defined')), ALL],
    ['or', ban(N3() + is('cores', 'gte', '16'), 'boolean-op="or"'), 'n2'],
    [
      'a rule within a rule',
      ban(is('cores', 'gt', '9') + rule('0', N3() + is('os', 'eq', '1.9'), 'boolean-op="or"')),
      'n1 n3',
    ],
    ['a rule for the master', ban(N3(), 'role="Promoted"'), ALL],
    ['a rule for the backups', ban(N3(), 'role="Unpromoted"'), 'n1 n2'],
    [
      'a role beside a rule',
      tag('rsc_location', 'rsc="ovn-clone" role="Promoted"', rule('-INFINITY', N3())),
      'n1 n2',
    ],
    [
      'a rule by id-ref',
      tag('rsc_location', 'rsc-pattern="other"', `<rule id="shared" score="-INFINITY">${N3()}</rule>`) +
        tag('rsc_location', 'rsc="ovn-clone"', '<rule id-ref="shared"/>'),
      'n1 n2',
    ],
    ['a pattern', on('n3', '-INFINITY', 'rsc-pattern="^[[:alpha:]]+-clone"'), 'n1 n2'],
    ['a pattern for the primitive alone', on('n3', '-INFINITY', 'rsc-pattern="^ovn$"'), ALL],
    [
      'an inverted pattern',
      on('n3', '-INFINITY', 'rsc-pattern="!^fence"') + on('n2', '-INFINITY', 'rsc-pattern="!ovn"'),
      'n1 n2',
    ],
    ['a broken pattern', on('n3', '-INFINITY', 'rsc-pattern="ovn("'), ALL],
    [
      'a score from an attribute that a pattern names',
      tag(
        'rsc_location',
        'rsc-pattern="(.*)-clone"',
        tag('rule', 'score-attribute="%1-weight"', is('%1-weight', 'defined')),
      ),
      'n1 n2',
    ],
    [
      'a value from a meta attribute',
      ban(is('kind', 'ne', 'wants', 'value-source="meta"')),
      'n1 n2',
      { more: `<rsc_defaults>${buildSet('meta_attributes', 'd', { wants: 'db' })}</rsc_defaults>` },
    ],
    ['a resource set', inSet('-INFINITY'), 'n1 n2'],
    ['a resource set of masters', inSet('-INFINITY', 'role="Promoted"'), ALL],
    [
      'a tag',
      on('n3', '-INFINITY', 'rsc="dbs"'),
      'n1 n2',
      { more: '<tags><tag id="dbs"><obj_ref id="ovn-clone"/></tag></tags>' },
    ],
    ['a ban that has begun and never ends', ban(N3() + date('operation="gt" start="2020-W01-3"')), 'n1 n2'],
    [
      'a ban that has ended',
      ban(N3() + date('operation="in_range" start="2020-001"', tag('duration', 'months="2"'))),
      ALL,
    ],
    ['a ban that is to come', ban(N3() + date('operation="gt" start="2999-01-01 00:00:00 +01:00"')), ALL],
    [
      'exclusive discovery',
      on('n1', '0', 'rsc="ovn-clone" resource-discovery="exclusive"') + on('n2', '0'),
      'n1',
    ],
    [
      'exclusive discovery on no node',
      on('gone', '0', 'rsc="ovn-clone" resource-discovery="exclusive"'),
      ALL,
    ],
    ['opt-in with no invitation', '', '', optIn],
    ['opt-in by name', on('n1', '0') + on('n2', 'INFINITY') + on('n3', '-1'), 'n1 n2', optIn],
    ['opt-in by rule', ruled('0', is('kind', 'eq', 'db')), 'n1 n2', optIn],
    ['opt-in by set', inSet('0'), 'n3', optIn],
    [
      'opt-in for the master alone',
      on('n1', '0') + on('n2', '9', 'rsc="ovn-clone" role="Promoted"'),
      'n1',
      optIn,
    ],
    [
      'opt-in that has ended',
      on('n1', '0') + ruled('0', date('operation="lt" end="2020-01-01T00:00:00Z"')),
      'n1',
      optIn,
    ],
    [
      'opt-in overruled by the bootstrap options',
      '',
      ALL,
      {
        properties:
          buildSet('cluster_property_set', 'cib-bootstrap-options', { 'symmetric-cluster': 'true' }) +
          buildSet('cluster_property_set', 'high', { 'symmetric-cluster': 'false' }, 'score="INFINITY"'),
      },
    ],
  ])('are those that Pacemaker starts: %s', async ([, constraints, nodes, options]) => {
    expect(await judge(constraints, options)).toMatchObject({
      scheduler: nodes,
      agent: nodes,
      command: nodes,
    });
  });

  const named = (id: string) => `<rsc_location id="${id}" rsc="ovn-clone" node="n3" score="-INFINITY"/>`;
  const today = new Date();
  const calendar = `years="${today.getFullYear()}-" weekdays="1-7" weeks="1-53" hours="0-23"`;
  const pinged = { states: { n1: transient('n1', { pingd: '1' }), n2: transient('n2', { pingd: '1' }) } };

  test.for<[string, string, object?]>([
    ['pcs resource ban', named('cli-ban-ovn-clone-on-n3')],
    ['a restore', named('baton-restore-ovn')],
    ['a ban with an end', ban(N3() + date('operation="lt" end="2999-01-01 12:00:00Z"'))],
    [
      'a ban with a duration',
      ban(N3() + date('operation="in_range" start="2020-01-01"', tag('duration', 'years="500"'))),
    ],
    ['a ban by the calendar', ban(N3() + date('operation="date_spec"', tag('date_spec', calendar)))],
    [
      'a transient attribute',
      ban(is('pingd', 'not_defined') + is('pingd', 'lt', '1'), 'boolean-op="or"'),
      pinged,
    ],
    [
      'a transient value over a permanent one',
      ban(is('cores', 'lt', '2')),
      { states: { n3: transient('n3', { cores: '1' }) } },
    ],
    [
      'a rule about maintenance',
      ban(is('maintenance', 'eq', 'soon')),
      { nodes: { n3: attributes('n3', { maintenance: 'soon' }) } },
    ],
  ])('include one that is out for now by %s', async ([, constraints, options]) => {
    expect(await judge(constraints, options)).toEqual({
      scheduler: 'n1 n2',
      agent: ALL,
      command: ALL,
      barredNow: ['n3'],
    });
  });

  test.for<[string, string, object?]>([
    ['an update', named('baton-keep-out-ovn-n3')],
    ['standby', '', { nodes: { n3: attributes('n3', { standby: 'on' }) } }],
    [
      'an invitation that is to come',
      on('n1', '0') + on('n2', '0') + ruled('0', date('operation="gt" start="2999-01-01"')),
      optIn,
    ],
    ['an invitation by a transient attribute', ruled('0', is('pingd', 'defined')), { ...optIn, ...pinged }],
  ])("include one that is out for now, by no ban of the operator's: %s", async ([, constraints, options]) => {
    expect(await judge(constraints, options)).toEqual({
      scheduler: 'n1 n2',
      agent: ALL,
      command: ALL,
      barredNow: [],
    });
  });
});
