import { expect, test } from 'vitest';
import { defineRecords } from '../../agents/lib/cib/records';
import type { Lab } from '../../orchestrator/lab/lab';
import { HUB } from '../../orchestrator/lab/layout';
import { claimsKey } from '../../schemas/claims';
import {
  backupsOf,
  CLONE,
  converged,
  deploy,
  eventually,
  expectNoFailedAction,
  expectNothingLost,
  labForTest,
  ledgerForTest,
  RESOURCE,
  servingWithout,
  sh,
  status,
} from '../cluster/steps';
import { switchover } from '../cluster/switchover';

const STAY_OFF = 'pcs property set stonith-action=off';
const STICK = 'pcs resource defaults update resource-stickiness=INFINITY';

const readConfiguration = (lab: Lab, node = 'n1') => sh(lab, node, 'cibadmin --query --scope configuration');

const settledOn = (lab: Lab, master) =>
  eventually(async () => expect(await status(lab)).toMatchObject({ master, converged: true }), 90_000);

/** Writes the record as an operator with an editor would: no command is there to steer. */
function writeClaims(lab: Lab, ...claims: object[]) {
  const value = JSON.stringify({
    format: 1,
    claims: claims.map((claim) => ({ by: 'ada', since: 1, ...claim })),
  });
  const { xml } = defineRecords(RESOURCE, { [claimsKey(RESOURCE)]: value });
  return lab.exec('n1', ['cibadmin', '--modify', '--scope=resources', '--xml-text', xml]);
}

/** Holds a hand-over up before its demote, for as long as the file /run/stall exists on the master. */
async function addBrake(lab: Lab) {
  const agent = `sed 's|^dummy_stop() {|&\\n while [ -e /run/stall ]; do sleep 0.1; done|' Dummy > Brake; chmod +x Brake`;
  for (const node of lab.nodes)
    await sh(lab, node, `cd /usr/lib/ocf/resource.d/pacemaker; ${agent}; grep -q stall Brake`);
  await sh(
    lab,
    'n1',
    `pcs resource create brake ocf:pacemaker:Brake op stop timeout=120s --disabled
     pcs constraint colocation add brake with Promoted ${CLONE}
     pcs constraint order promote ${CLONE} then start brake kind=Optional
     pcs resource enable brake --wait`,
  );
  return async (master: string) => {
    await eventually(async () =>
      expect(await sh(lab, master, 'crm_resource --locate --resource brake')).toContain(master),
    );
    await sh(lab, master, 'touch /run/stall');
    return () => sh(lab, master, 'rm /run/stall');
  };
}

/** Starts a switchover, and returns once it has set its constraint. */
async function begin(lab: Lab, node: string, to) {
  const line = `echo $$ > /run/switchover.pid; exec baton switchover --yes --to ${to}`;
  const ended = lab.exec(node, ['sh', '-c', line], { reject: false });
  await eventually(async () =>
    expect(await readConfiguration(lab, node)).toContain(`hand-over-to-${RESOURCE}-${to}`),
  );
  const signal = async (name: string) => {
    await sh(lab, node, `kill -${name} "$(cat /run/switchover.pid)"`);
    return ended;
  };
  return { ended, signal };
}

test('a hold lets the master fail over and pulls it back, and the agents follow what is edited by hand', async () => {
  const lab = await labForTest();
  const before = await deploy(lab);
  const [first, second] = backupsOf(before);
  expect(await switchover(lab, `--to ${first} --hold home`)).toMatchObject({ exitCode: 0, master: first });
  await converged(lab);

  await sh(lab, 'n1', STAY_OFF);
  await lab.powerOff(first!);
  expect(await servingWithout(lab, first)).toMatchObject({
    claims: [{ name: 'home', state: 'waiting', why: `${first} is offline` }],
  });
  const ledger = await ledgerForTest(lab);
  await lab.powerOn(first!);
  await settledOn(lab, first);
  expect(await sh(lab, 'n1', 'baton history')).toContain('claim home was not satisfied');

  const lastStirred = async () =>
    Number(await sh(lab, first, `stat -c %Y /run/baton/${RESOURCE}/watcher.state`));
  const readEpoch = async () => /\bepoch="\d+"/.exec(await sh(lab, 'n1', 'cibadmin --query'))![0];
  await eventually(async () => expect(Date.now() / 1000 - (await lastStirred())).toBeGreaterThan(12));
  const idle = await readEpoch();
  await eventually(async () => expect(Date.now() / 1000 - (await lastStirred())).toBeGreaterThan(35));
  expect(await readEpoch()).toBe(idle);

  await writeClaims(
    lab,
    { name: 'home', kind: 'hold', to: second },
    { name: 'update', kind: 'update', to: first, expires: 2 },
  );
  await settledOn(lab, second);
  expect((await status(lab)).claims).toMatchObject([{ name: 'home', satisfied: true }]);

  const stray = `<rsc_location id="baton-hand-over-to-${RESOURCE}-${first}" rsc="${CLONE}" node="${first}" role="Promoted" score="5000"/>`;
  await lab.exec('n1', ['cibadmin', '--create', '--scope', 'constraints', '--xml-text', stray]);
  await settledOn(lab, second);
  await expectNothingLost(ledger);
});

test('in mid-hand-over the latest wish wins, Ctrl-C calls it off, and the agents finish what a killed command began', async () => {
  const lab = await labForTest();
  const { master, ...before } = await deploy(lab);
  const [first, second] = backupsOf({ ...before, master });
  const stall = await addBrake(lab);
  const ledger = await ledgerForTest(lab);

  let resume = await stall(master);
  const earlier = await begin(lab, 'n1', first);
  const later = await begin(lab, 'n2', second);
  expect(await earlier.ended).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('a later wish') });
  await resume();
  expect(await later.ended).toMatchObject({ exitCode: 0 });
  await settledOn(lab, second);

  resume = await stall(second!);
  const interrupted = await (await begin(lab, 'n1', first)).signal('INT');
  expect(interrupted).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('called off') });
  expect(await readConfiguration(lab)).not.toMatch(/baton-claims|baton-hand-over/);
  await resume();
  await settledOn(lab, second);

  resume = await stall(second!);
  await (await begin(lab, 'n1', first)).signal('KILL');
  await sh(lab, 'n1', `pcs constraint delete baton-hand-over-to-${RESOURCE}-${first}`);
  await resume();
  await settledOn(lab, first);
  expect(await readConfiguration(lab)).not.toMatch(/baton-claims|baton-hand-over/);

  await sh(lab, 'n1', STICK);
  const outside = await lab.exec(HUB, ['baton', 'switchover', '--yes', '--via', 'n1', '--to', master], {
    reject: false,
  });
  expect(outside.exitCode, outside.stderr).toBe(0);
  await settledOn(lab, master);

  await sh(lab, 'n1', `crm_resource --ban --promoted --resource ${CLONE} --node ${first} 2>/dev/null`);
  expect(await switchover(lab, `--to ${first}`)).toMatchObject({ exitCode: 3, code: 'constrained' });
  await expectNothingLost(ledger);
  await expectNoFailedAction(lab);
});

test('of two nodes, the old master serves on if the target dies in mid-hand-over and the command is killed', async () => {
  const lab = await labForTest({ nodes: 2 });
  const before = await deploy(lab);
  const [target] = backupsOf(before);
  const stall = await addBrake(lab);
  await sh(lab, 'n1', `${STAY_OFF}; ${STICK}`);
  const ledger = await ledgerForTest(lab);

  const resume = await stall(before.master);
  await (await begin(lab, before.master, target)).signal('KILL');
  expect(await readConfiguration(lab)).toContain('hand-over-from');
  await lab.powerOff(target!);
  await resume();
  await eventually(async () =>
    expect(await readConfiguration(lab, before.master)).not.toContain('baton-hand-over'),
  );
  expect(await servingWithout(lab, target)).toMatchObject({
    master: before.master,
    claims: [{ state: 'waiting' }],
  });
  await ledger.progress();

  expect(await switchover(lab, '--release switchover', before.master)).toMatchObject({ exitCode: 0 });
  await lab.powerOn(target!);
  await settledOn(lab, before.master);
  await expectNothingLost(ledger);
});

test('a target whose promote fails is given up, and the cluster serves', async () => {
  const lab = await labForTest();
  // Of equal scores, Pacemaker chooses the first node's.
  const target = 'n1';
  if ((await deploy(lab)).master === target) await switchover(lab, '--to n2');
  await settledOn(lab, expect.not.stringMatching(target));
  const launcher = '/usr/lib/ocf/resource.d/baton/ovndb-servers';
  await sh(lab, target, `sed -i '1a [ "$1" = promote ] && echo >> /run/promotes && exit 1' ${launcher}`);
  const ledger = await ledgerForTest(lab);

  expect(await switchover(lab, `--to ${target} --hold stubborn`)).toMatchObject({
    exitCode: 1,
    code: 'promote-failed',
  });
  await ledger.progress();
  await eventually(async () => {
    await sh(lab, 'n1', `crm_resource --cleanup --resource ${RESOURCE} --node ${target}`);
    expect(await converged(lab, 30_000)).toMatchObject({ claims: [{ state: 'abandoned' }] });
  }, 240_000);
  expect(await sh(lab, target, 'wc -l < /run/promotes')).toBe('3');
  await expectNothingLost(ledger);
});
