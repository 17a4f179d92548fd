import { expect, test } from 'vitest';
import { parseCib } from '../../../../agents/lib/cib/cib';
import { readPromoteTimeout } from '../../../../orchestrator/snapshots/backends/pacemaker';

const op = (attributes = '', content = '') =>
  `<operations><op name="start" timeout="7"/><op name="promote" interval="0s" ${attributes}>${content}</op></operations>`;
const set = (timeout: string, rule = '', score = 0) =>
  `<meta_attributes score="${score}">${rule && `<rule>${rule}</rule>`}<nvpair name="timeout" value="${timeout}"/></meta_attributes>`;

test.each([
  ["Pacemaker's default", '', '', 20_000],
  ['bare seconds', op('timeout="50"'), set('9s'), 50_000],
  ['minutes', op('timeout="2min"'), '', 120_000],
  ['milliseconds', op('timeout="1500ms"'), '', 1500],
  ['ISO 8601 as Pacemaker does: as no timeout', op('timeout="PT1M30S"'), set('9s'), 20_000],
  ["the op's meta attributes", op('', set('40s')), set('9s'), 40_000],
  ['op_defaults', op(), set('240s'), 240_000],
  ['a disabled op', op('timeout="50" enabled="false"'), set('9s'), 9000],
  ["another resource's operations", '<operations id-ref="shared"/>', '', 33_000],
  ['the higher score', '', set('30s') + set('60s', '', 5), 60_000],
  [
    'a rule for promote',
    '',
    set('9s') + set('70s', '<op_expression name="promote"/>') + set('5s', '<op_expression name="stop"/>'),
    70_000,
  ],
  ['a rule for another agent', '', set('5s', '<rsc_expression type="podman"/>'), 20_000],
  ['the least of what may apply', '', set('45s') + set('90s', '<date_expression/>'), 45_000],
])('reads %s', (_, operations, defaults, expected) => {
  const text = `<cib><configuration>
    <resources>
      <clone><primitive id="ovn" type="ovndb-servers">${operations}</primitive></clone>
      <primitive id="other"><operations id="shared"><op name="promote" timeout="33s"/></operations></primitive>
    </resources>
    <op_defaults>${defaults}</op_defaults>
  </configuration></cib>`;
  expect(readPromoteTimeout(parseCib(text), 'ovn')).toBe(expected);
});
