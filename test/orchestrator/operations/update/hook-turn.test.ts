import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { pacemaker } from '../../../../orchestrator/backends/pacemaker/backend';
import { amendEntry } from '../../../../orchestrator/core/update/decide/entries';
import { judgeAfter, judgeBefore } from '../../../../orchestrator/operations/update/decide/turn';
import { awaitTurn } from '../../../../orchestrator/operations/update/hook-turn';
import { Journal } from '../../../../orchestrator/operations/update/journal';
import { HAS_PACEMAKER } from '../../cib-file';
import { useRunningCib } from '../switchover/running-cib';

/** A saved CIB has no heartbeat, and nothing may go to a live cluster. */
const backend = { ...pacemaker, store: { ...pacemaker.store, beat: () => Promise.resolve() } };

async function ask(node: string, judge = judgeBefore) {
  const journal = new Journal('aside');
  vi.spyOn(journal, 'say').mockReturnValue();
  const settings = { timeout: 60_000, syncTimeout: 60_000 };
  const request = {
    kind: 'hooks' as const,
    token: node,
    by: 'ada',
    settings,
    defer: [],
    node,
    hold: 600_000,
  };
  const awaited = await awaitTurn({ backend, resource: 'ovn', request, journal, timeout: 1000 }, judge);
  onTestFinished(() => awaited.lease?.drop());
  return awaited;
}

describe.skipIf(!HAS_PACEMAKER)("on a CIB file (needs Pacemaker's tools)", () => {
  test('a turn that is given back leaves no record', async () => {
    const cib = useRunningCib();
    const { lease, first } = await ask('n2');
    expect((await backend.observe('ovn')).cluster.update?.record.lease).toBeDefined();
    await lease!.giveBack(first.update?.record);
    expect(cib.read()).not.toContain('baton-update');
    expect(await ask('n2', judgeAfter)).toMatchObject({ idle: { code: 'no-update' } });
  });

  test("between one node's two hooks, another waits until its time is up", async () => {
    useRunningCib();
    const { lease } = await ask('n2');
    await lease!.release(
      (record, seen) => ({
        record: amendEntry(record, 'n2', { state: 'running', touched: true }),
        changes: backend.takeOut(seen as never, 'n2'),
      }),
      30_000,
    );
    await expect(ask('n3')).rejects.toThrow(/timed out after .*: it is the turn of n2.*\[not-its-turn\]/);
  });
});
