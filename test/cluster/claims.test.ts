import { expect, test } from 'vitest';
import {
  backupsOf,
  converged,
  deploy,
  expectNoFailedAction,
  expectNothingLost,
  labForTest,
  ledgerForTest,
  sh,
} from './steps';
import { switchover } from './switchover';

test('a switchover returns once writes are taken, and of two rival claims the older holds the master', async () => {
  const lab = await labForTest();
  const before = await deploy(lab);
  const [first, second] = backupsOf(before);
  const ledger = await ledgerForTest(lab);

  expect(await switchover(lab, `--to ${first}`)).toMatchObject({
    exitCode: 0,
    before: before.master,
    master: first,
    claims: [],
  });
  await sh(lab, second, `ovn-nbctl --db=tcp:${lab.vip}:6641 ls-add at-once`);
  await converged(lab);

  expect(await switchover(lab, '--hold maintenance')).toMatchObject({ exitCode: 0, master: first });
  const held = `the master is held on ${first} by claim maintenance`;
  expect(await switchover(lab, '')).toMatchObject({ exitCode: 3, code: 'overruled', why: held });
  expect(await switchover(lab, `--to ${second} --hold rival`, second)).toMatchObject({
    exitCode: 4,
    outcome: 'waiting',
  });
  expect(await converged(lab)).toMatchObject({
    health: 'healthy',
    master: first,
    claims: [
      { name: 'maintenance', satisfied: true },
      { name: 'rival', satisfied: false, why: held },
    ],
  });

  expect(await switchover(lab, '--release maintenance')).toMatchObject({
    exitCode: 0,
    master: second,
    claims: [{ name: 'rival', satisfied: true }],
  });
  expect(await switchover(lab, '--release rival')).toMatchObject({ exitCode: 0, claims: [] });
  expect(await converged(lab)).toMatchObject({ master: second });
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
  expect(await sh(lab, 'n1', 'cibadmin --query --scope configuration')).not.toMatch(
    /baton-claims|baton-hand-over/,
  );
  expect(await sh(lab, 'n1', 'baton history')).toContain(`${first} is the master, and takes writes`);
});
