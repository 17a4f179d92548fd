import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { matchDate } from '../../../../../agents/lib/cib/xml/dates';
import { readXml } from '../../../../../agents/lib/system/xml';
import { buildCib, buildClone, HAS_PACEMAKER, useCib } from '../../../../orchestrator/cib-file';

// A Friday, in the last week of the year before.
const NOW = '2027-01-01T12:30:00';
const range = (attributes: string, content = '') => `operation="in_range" ${attributes}>${content}`;
const calendar = (fields: string) => `operation="date_spec"><date_spec id="s" years="2020-2030" ${fields}/>`;

test.skipIf(!HAS_PACEMAKER).for<[string, boolean]>([
  [range('start="2027-001" end="2027-002"'), true],
  [range('start="2027-002"'), false],
  [range('start="2026-W53-5" end="2026-W53-6"'), true],
  [range('end="2026-W53-5"'), false],
  [range('start="2027-01-01 12:29:00" end="2027-01-01T12:31:00"'), true],
  [range('start="2026-11-02"', '<duration id="d" months="2"/>'), true],
  [range('start="2026-12-25"', '<duration id="d" weeks="1" hours="12"/>'), false],
  [calendar('weekyears="2026" weeks="53" weekdays="5"'), true],
  [calendar('months="1" monthdays="1" hours="9-12"'), true],
  [calendar('weekdays="6-7"'), false],
  [calendar('hours="13-23"'), false],
])('a date is judged as by crm_rule (needs Pacemaker): %s', ([rest, expected]) => {
  const expression = `<date_expression id="when" ${rest}</date_expression>`;
  const constraints = `<rsc_location id="l" rsc="ovn-clone"><rule id="r" score="0">${expression}</rule></rsc_location>`;
  useCib(buildCib({ resources: buildClone('ovn'), constraints }));
  const { status } = spawnSync('/usr/sbin/crm_rule', ['--check', '--rule=r', `--date=${NOW}`]);
  expect([status === 0, matchDate(readXml(expression, 'it'), Date.parse(NOW), false)]).toEqual([
    expected,
    expected,
  ]);
});
