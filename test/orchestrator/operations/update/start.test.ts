import { describe, expect, test, vi } from 'vitest';
import { pacemaker } from '../../../../orchestrator/backends/pacemaker/backend';
import { Journal } from '../../../../orchestrator/operations/update/journal';
import { startUpdate } from '../../../../orchestrator/operations/update/start';
import { HAS_PACEMAKER } from '../../cib-file';
import { useRunningCib } from '../switchover/running-cib';
import { SETTINGS } from './decide/model';

vi.mock('../../../../orchestrator/operations/update/preflight');

async function showPlan(kind: 'update' | 'restart') {
  useRunningCib();
  const site = { isBundle: false, databases: [{ bytes: 58e6, clients: 2 }], handOvers: [] };
  const backend = { ...pacemaker, requireLive: () => undefined, readSite: () => Promise.resolve(site) };
  const journal = new Journal('aside');
  vi.spyOn(journal, 'say').mockReturnValue();
  const show = vi.spyOn(journal, 'show');
  const request = { kind, token: 't', by: 'ada', settings: SETTINGS, typed: {}, defer: [] };
  await startUpdate({ backend, request, journal, dryRun: true, snapshot: false });
  const [, lines, fields] = show.mock.calls[0]!;
  return { lines, fields };
}

describe.skipIf(!HAS_PACEMAKER)("on a CIB file (needs Pacemaker's tools)", () => {
  test("an update's plan gives the pause without a conversion and with one", async () => {
    const { lines, fields } = await showPlan('update');
    expect(lines.slice(-2)).toEqual([
      'Write pause in a hand-over that converts nothing: 0.2s to 1.5s (58 MB, 2 clients, no hand-over on record)',
      'In one that converts, until a rehearsal tells more: 12.4s to 35s (58 MB, 2 clients, no hand-over on record)',
    ]);
    expect(fields).toMatchObject({
      pause: { mostMilliseconds: 1500 },
      convertingPause: { mostMilliseconds: 35_000 },
    });
  });

  test('a restart converts nothing', async () => {
    const { fields } = await showPlan('restart');
    expect(fields).toMatchObject({ pause: { mostMilliseconds: 1500 }, convertingPause: null });
  });
});
