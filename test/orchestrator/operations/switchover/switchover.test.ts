import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { followClaim } from '../../../../orchestrator/operations/switchover/follow';
import { switchOver } from '../../../../orchestrator/operations/switchover/switchover';
import { floorKey, historyKey } from '../../../../schemas/names';
import { SwitchoverReport } from '../../../../schemas/switchover';
import { HAS_PACEMAKER } from '../../cib-file';
import { buildPromotion } from '../../history';
import { useRunningCib } from './running-cib';

// A CIB file moves no master, so the test stands in for the cluster.
vi.mock('../../../../orchestrator/operations/switchover/follow');
vi.mock('../../../../orchestrator/backends/pacemaker/live', async (original) => ({
  ...(await original<object>()),
  requireLiveCluster: () => undefined,
}));

async function run(json: boolean): Promise<string> {
  const past = { [historyKey('ovn', 'n1')]: { format: 1, events: buildPromotion('n1', 2, 1000, 5000) } };
  const atTerm = (term: number) => ({ [floorKey('ovn')]: { format: 1, term, positions: {}, holders: [] } });
  useRunningCib({ term: 2, records: { ...past, ...atTerm(2) } });
  vi.mocked(followClaim).mockImplementation(() => {
    const history = { format: 1, events: buildPromotion('n2', 3, 9000, 9420) };
    useRunningCib({ term: 3, records: { ...past, ...atTerm(3), [historyKey('ovn', 'n2')]: history } });
    return Promise.resolve({ outcome: 'done', code: 'serving', why: 'n2 is the master, and takes writes' });
  });
  const output = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => void vi.restoreAllMocks());
  await switchOver({ to: 'n2', timeout: 1000, yes: true, json });
  return output.mock.calls.map(([text]) => text).join('');
}

describe.skipIf(!HAS_PACEMAKER)("on a CIB file (needs Pacemaker's tools)", () => {
  test('a switchover says what it expects, and then what was measured', async () => {
    expect((await run(false)).split('\n').slice(1, -1)).toEqual([
      'Write pause: 2.8s to 6.5s (size unknown, clients unknown, 1 past hand-over)',
      'n2 is the master, and takes writes.',
      "Measured: no master for 0.4s, until n2 was promoted. That leaves out starting the VIP and the clients' return.",
    ]);
  });

  test('its JSON has both', async () => {
    expect(SwitchoverReport.parse(JSON.parse(await run(true)))).toMatchObject({
      pause: { leastMilliseconds: 2800, mostMilliseconds: 6500 },
      handOvers: [{ to: 'n2', term: 3, converted: false, noMasterMilliseconds: 420 }],
    });
  });
});
