import { expect, test } from 'vitest';
import { chooseReleases } from '../../orchestrator/demo/releases';
import { findLeader } from '../../orchestrator/lab/raft';
import { askStatus, expectLive, expectNothingLeft, listFields, stagePackage, stillOn } from './raft-updating';
import { converged, expectNothingLost, labForTest, ledgerForTest, status } from './steps';
import { baton, batonUntil, counted, countRuns, expectExit, signalAt } from './updating';

/** So short that even a small conversion has it raised. */
const TIMER = 700;

test('on RAFT, an update converts last and once, excludes a second, and is resumed elsewhere after a kill', async () => {
  const lab = await labForTest({ raft: true, electionTimer: TIMER });
  const { from, to } = chooseReleases({});
  const ledger = await ledgerForTest(lab);
  const leaders = [await findLeader(lab, 'nb'), await findLeader(lab, 'sb')];
  const words = ['--yes', '--json', '--run', counted(stagePackage(lab, 'next', to))];

  const first = ['update', ...words, '--pause-before-master', '--health-command', stillOn(from)];
  const rival = () => expectExit(baton(lab, 'n3', 'restart --yes'), 3, '[update-running]');
  const said = await expectExit(batonUntil(lab, 'n2', first, ['"event":"keep-out"'], rival), 0, 'paused');
  expect(listFields(said, 'snapshot', 'snapshot')).toHaveLength(1);
  expect(listFields(said, 'keep-out', 'node')).toHaveLength(2);
  expect(leaders).not.toContain(listFields(said, 'keep-out', 'node')[0]);
  expect(await status(lab)).toMatchObject({
    update: { state: 'paused', schemaMoved: false },
    notes: expect.arrayContaining([expect.objectContaining({ code: 'conversion-held' })]),
  });

  const killed = await signalAt(
    lab,
    'n1',
    ['update', '--resume', '--yes', '--json'],
    'KILL',
    '"event":"set-timer"',
  );
  expect(listFields(killed.stdout, 'check-health', 'node')).toHaveLength(1);
  await expectLive(lab, from);
  expect(await askStatus(lab, 'n1')).toMatch(/Election timer: (?!700)/);

  const finished = await expectExit(baton(lab, 'n3', 'update --resume --yes --json'), 0);
  expect(listFields(finished, 'convert', 'key')).toEqual(['sb']);
  await expectLive(lab, to);
  await expectNothingLeft(lab, TIMER);
  expect(await countRuns(lab)).toEqual([1, 1, 1]);
  expect(await converged(lab)).toMatchObject({ update: { state: 'finished', schemaMoved: true } });
  await expectNothingLost(ledger);
});
