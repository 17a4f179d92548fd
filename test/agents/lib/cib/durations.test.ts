import { describe, expect, test } from 'vitest';
import { parseCib } from '../../../../agents/lib/cib/cib';
import { findLifetime } from '../../../../agents/lib/cib/claims';
import { findOperation, listOperations, readTimeout } from '../../../../agents/lib/cib/operations';
import { findById } from '../../../../agents/lib/cib/resources';
import { buildCib, buildSet, HAS_PACEMAKER, readGraph, useCib } from '../../../orchestrator/cib-file';

const properties = buildSet('cluster_property_set', 'unfenced', { 'stonith-enabled': 'false' });
const AGENT = 'class="ocf" provider="pacemaker" type="Dummy"';

function configure(ops: string, defaults = '', template = '') {
  const operations = (content: string) => content && `<operations>${content}</operations>`;
  const resources = template
    ? `<template id="t" ${AGENT}>${operations(template)}</template><primitive id="db" template="t">${operations(ops)}</primitive>`
    : `<primitive id="db" ${AGENT}>${operations(ops)}</primitive>`;
  const { text } = buildCib({
    properties,
    resources,
    more: defaults && `<op_defaults>${defaults}</op_defaults>`,
  });
  useCib({ text });
  const cib = parseCib(text);
  return { cib, primitive: findById(cib, 'db')! };
}

const op = (name: string, timeout: string, id = name) =>
  `<op id="${id}" name="${name}" interval="0" timeout="${timeout}"/>`;
const set = (id: string, timeout: string, attributes = '', rule = '') =>
  buildSet(
    'meta_attributes',
    id,
    { timeout },
    attributes,
    rule && `<rule id="${id}-r" score="0">${rule}</rule>`,
  );

describe.skipIf(!HAS_PACEMAKER)("as the scheduler reads them (needs Pacemaker's tools)", () => {
  function expectStartTimeout(expected: number, ...configuration: Parameters<typeof configure>) {
    const { primitive } = configure(...configuration);
    const scheduled = /operation_key="db_start_0"[^]*?CRM_meta_timeout="(\d+)"/.exec(readGraph())![1];
    expect([Number(scheduled), readTimeout(primitive, findOperation(primitive, 'start'))]).toEqual([
      expected,
      expected,
    ]);
  }

  test.for<[string, number]>([
    ['90', 90_000],
    ['1hour', 3_600_000],
    ['10mins', 600_000],
    [' 2 Minutes', 120_000],
    ['45seconds', 45_000],
    ['1500msec', 1500],
    ['2500000us', 2500],
    ['1.9h', 3_600_000],
    ['1day', 20_000],
    ['-5', 20_000],
    ['PT2M', 20_000],
  ])('a timeout of "%s"', ([text, expected]) =>
    expectStartTimeout(expected, op('start', text), set('d', '9s')),
  );

  test.for<[string, number, string, string, string?]>([
    ['the last of two defaults', 2000, '', set('a', '1s') + set('b', '2s')],
    ['the higher score', 1000, '', set('a', '1s', 'score="1"') + set('b', '2s')],
    [
      'a rule for the action',
      2000,
      '',
      set('a', '1s') + set('b', '2s', '', '<op_expression id="e" name="start" interval="0s"/>'),
    ],
    [
      'a rule for another action',
      1000,
      '',
      set('a', '1s') + set('b', '2s', '', '<op_expression id="e" name="stop"/>'),
    ],
    ['a template', 3000, op('stop', '1s'), '', op('start', '3s')],
    ['its own over a template', 1000, op('start', '1s', 'own'), '', op('start', '3s')],
  ])('a timeout from %s', ([, expected, ...configuration]) => expectStartTimeout(expected, ...configuration));

  test.for<[string, number | undefined]>([
    ['1hour', 3_600_000],
    ['PT2M30S', 150_000],
    ['P1H', 3_600_000],
    ['PT36H', 129_600_000],
    ['P2DT1M', 86_460_000],
    ['P1W', 518_400_000],
    ['P1D', undefined],
    ['pt1m', undefined],
    ['PT1.5S', undefined],
  ])('an interval of "%s"', ([text, expected]) => {
    const { primitive } = configure(`<op id="m" name="monitor" interval="${text}"/>`);
    const scheduled = /operation_key="db_monitor_([1-9]\d*)"/.exec(readGraph())?.[1];
    expect([scheduled && Number(scheduled), listOperations(primitive)[0]!.interval]).toEqual([
      expected,
      expected,
    ]);
  });
});

test("a hand-over's constraints outlast its demote and its promote", () => {
  const { cib } = configure(op('promote', '1hour'), set('d', '10mins'));
  expect(findLifetime(cib, { id: 'db', parent: { id: 'db' } })).toBe((60 + 10 + 2) * 60_000);
});
