import { expect, test } from 'vitest';
import { diagnose } from '../../../../orchestrator/inspect/status/decide/diagnose';
import { formatStatus } from '../../../../orchestrator/inspect/status/format';
import { buildCluster } from '../../observed';

test('shows what runs beside what is installed, and unknown as unknown', () => {
  const lines = formatStatus(diagnose(buildCluster({ n1: 'master', n2: 'in-sync new', n3: 'offline' })));
  expect(lines[0]).toBe('ovn: DEGRADED; master on n1; VIP 192.0.2.10 on n1');
  expect(lines.slice(2, 6).map((line) => line.split(/ {2,}/).join('|'))).toEqual([
    'NODE|ROLE|SYNC|NB SCHEMA|SB SCHEMA|POSITION|OVS|NORTHD|BATON',
    'n1|master|-|1.0.0|1.0.0|1.0|3.1.0|- (23.03.1)|0.1.0',
    'n2|backup|in-sync|1.0.0 (2.0.0)|1.0.0 (2.0.0)|1.0|3.1.0|- (23.03.1)|0.1.0',
    'n3|offline|-|?|?|?|?|?|?',
  ]);
  expect(lines.join('\n')).toContain('  n3: the node is offline [offline]\n    $ ssh n3 pcs cluster start');
});

test("shows a bundle's images", () => {
  const cluster = buildCluster();
  const { report } = cluster.members[0]!;
  Object.assign(report!, { installed: { image: 'bbbbbbbbbbbb' } });
  const lines = formatStatus(diagnose(cluster));
  expect(lines[2]).toMatch(/ IMAGE$/);
  expect(lines[3]).toMatch(/ b{12}$/);
});
