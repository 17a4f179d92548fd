import { expect, test } from 'vitest';
import { findIncidents, NOTHING_SEEN } from '../../../../agents/member/rules/incidents';
import { parseCib } from '../../../../agents/lib/cib/cib';
import { readDeviceDelay } from '../../../../orchestrator/inspect/doctor/configuration/fencing-delays';
import { listFencingTimes, readTotem } from '../../../../orchestrator/inspect/doctor/decide/failover';
import { readFailover } from '../../../../orchestrator/inspect/doctor/failover';
import { formatDiagnosis } from '../../../../orchestrator/inspect/doctor/format';
import type { HistoryEvent } from '../../../../schemas/history';
import { buildCib, buildSet } from '../../cib-file';
import { buildCluster } from '../../observed';

const TOTEM = `runtime.config.totem.consensus (u32) = 4380
runtime.config.totem.token_retransmit (u32) = 869
runtime.config.totem.token (u32) = 3650`;

const format = (failover) =>
  formatDiagnosis({ resource: 'ovn', agent: 'baton', findings: [], unchecked: [], passed: [], failover });

/** What n1 records of a node that it sees lost, if it does, and that is then fenced. */
function witness(node: string, lost: number | undefined, fenced: number): HistoryEvent[] {
  const view = { node: 'n1', peers: [{ node }], published: {} } as never;
  const memory = { ...NOTHING_SEEN, seen: { [node]: 0 } };
  const fencings = [{ node, action: 'reboot', time: fenced }];
  return [
    ...(lost === undefined ? [] : findIncidents(memory, view, { lost: [node], fencings: [] }, lost).events),
    ...findIncidents(memory, view, { lost: [], fencings }, fenced).events,
  ] as HistoryEvent[];
}

test('a dead node costs the token and the consensus timeout, and half of that is no answer', () => {
  expect(readTotem(TOTEM).detectionMilliseconds).toBe(8030);
  expect(readTotem(TOTEM.replace('consensus', 'other')).detectionMilliseconds).toBeNull();
});

test.each<[Record<string, string>, number | null, number | null]>([
  [{}, 0, 0],
  [{ pcmk_delay_base: '5s' }, 5000, 5000],
  [{ pcmk_delay_base: '2', pcmk_delay_max: '10s', delay: '1' }, 3000, 11_000],
  [{ pcmk_delay_base: '20', pcmk_delay_max: '10' }, 10_000, 10_000],
  [{ pcmk_delay_base: 'N1:1s;n2:5;other:60' }, 1000, 5000],
  [{ pcmk_delay_base: 'n2:5' }, 0, 5000],
  [{ pcmk_delay_max: 'soon' }, null, null],
])('a device with %j waits from %s to %s ms', (parameters, leastMilliseconds, mostMilliseconds) => {
  expect(readDeviceDelay(parameters, ['n1', 'n2'])).toEqual({ leastMilliseconds, mostMilliseconds });
});

test('a fencing is timed only from a loss of the same node that led to it', () => {
  const events = [
    ...witness('n2', 1000, 2500),
    ...witness('n2', undefined, 9000),
    ...witness('n3', 10_000, 14_000),
    ...witness('n3', 20_000, 86_400_000),
  ];
  expect(listFencingTimes(events)).toEqual([1500, 4000]);
});

test('the CIB gives the delays, and what it does not tell is shown as unknown', async () => {
  const device = (id: string, values) =>
    `<primitive id="${id}" class="stonith" type="fence_ipmilan">${buildSet('instance_attributes', `${id}-p`, values)}</primitive>`;
  const { text } = buildCib({
    resources: device('prompt', {}) + device('slow', { pcmk_delay_max: '10s' }),
    properties: buildSet('cluster_property_set', 'options', {
      'priority-fencing-delay': '15s',
      'have-watchdog': 'true',
      'stonith-watchdog-timeout': '-1',
    }),
  });
  const failover = await readFailover({ cib: parseCib(text), cluster: buildCluster() } as never, false);
  expect(format(failover)).toEqual([
    'ovn: nothing found',
    '',
    "If the master's node dies",
    '  Corosync notices in: unknown',
    '  Fencing has taken: unknown (none timed in the history)',
    '  Fencing delays: 0s to 10s (slow), 0s to 15s (priority-fencing-delay), unknown (stonith-watchdog-timeout)',
  ]);
  const known = { ...readTotem(TOTEM), fencingDelays: [], pastFencingMilliseconds: [4000, 1500] };
  expect(format(known).slice(3)).toEqual([
    '  Corosync notices in: 8s (token 3.6s + consensus 4.4s)',
    '  Fencing has taken: 1.5s to 4s (2 on record)',
    '  Fencing delays: none configured',
  ]);
});
