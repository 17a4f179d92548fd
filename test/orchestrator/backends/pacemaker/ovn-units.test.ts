import { expect, test } from 'vitest';
import { specifyOvn } from '../../../../agents/profiles/ovndb-servers/spec';
import { judgeUnits, readUnits } from '../../../../orchestrator/backends/pacemaker/ovn-units';
import { splitAnswers } from '../../../../orchestrator/core/decide/answers';
import type { Member } from '../../../../schemas/observed';
import { OvndbParameters } from '../../../../schemas/ovndb-parameters';

const unit = (name, load, state = 'dead', file = 'enabled') =>
  `unit: Id=${name}.service LoadState=${load} SubState=${state} UnitFileState=${file}`;

function mend(lines: string[], { role = 'backup', ...parameters }: Record<string, string> = {}) {
  const spec = specifyOvn(
    OvndbParameters.parse({ master_ip: '192.0.2.100', manage_northd: 'yes', ...parameters }),
  );
  const units = readUnits(splitAnswers(lines.join('\n')));
  return judgeUnits(units, spec, { role } as Member).map(({ mend }) => mend.join(' '));
}

test('masked units, their aliases and units that are not installed need nothing', () => {
  const lines = [
    unit('ovn-ovsdb-server-nb', 'masked', 'dead', 'masked'),
    unit('ovn-nb-ovsdb', 'error', 'dead', 'masked'),
    unit('ovn-db@nb', 'not-found', 'dead', ''),
  ];
  expect(mend(lines)).toEqual([]);
});

test('a unit is named once, and stopped only where that can end no server of the member', () => {
  const nb = unit('ovn-ovsdb-server-nb', 'loaded', 'running');
  const lines = [nb, nb, unit('ovn-northd', 'masked', 'running', 'masked-runtime')];
  expect(mend(lines)).toEqual(['systemctl mask --now ovn-northd', 'systemctl mask ovn-ovsdb-server-nb']);
  expect(mend(lines, { role: 'stopped' })).toEqual(['systemctl mask --now ovn-ovsdb-server-nb ovn-northd']);
});

test("a site's own northd is left alone, unless its unit runs the databases too", () => {
  const northd = unit('ovn-northd', 'loaded', 'exited');
  expect(mend([northd], { manage_northd: 'no' })).toEqual([]);
  expect(mend([northd, 'northd:databases'])).toEqual(['systemctl mask ovn-northd']);
  expect(mend([northd, 'northd:databases'], { manage_northd: 'no', master_ip: 'fd00::1' })).toEqual([
    "sh -c echo '--ovnnb-db=tcp:[fd00::1]:6641' '--ovnsb-db=tcp:[fd00::1]:6642' >/etc/ovn/ovn-northd-db-params.conf",
  ]);
});

test('a systemd that does not answer is not taken for one without units', () => {
  expect(readUnits(splitAnswers('unit: Failed to connect to bus')).error).toBe('Failed to connect to bus');
  expect(readUnits(splitAnswers('unit:')).error).toBe('systemctl said nothing');
  expect(readUnits(splitAnswers('')).error).toBeUndefined();
});
