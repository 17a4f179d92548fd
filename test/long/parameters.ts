import { expect, onTestFinished } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { type LedgerOptions, startLedger } from '../../orchestrator/lab/ledger/ledger';
import { converged, eventually, sh, status } from '../cluster/steps';

export const attempt = (lab: Lab, node, line) => lab.exec(node, ['sh', '-c', line], { reject: false });

export async function ledgerWith(lab: Lab, options: LedgerOptions) {
  const ledger = await startLedger(lab, options);
  onTestFinished(() => ledger.stop());
  await ledger.progress();
  return ledger;
}

/** Runs the commands that `baton setup` prints, with `parameters` exactly as they are spelt, which it would tidy. */
export async function setUp(lab: Lab, options: string[], parameters: Record<string, string>) {
  const { stdout } = await lab.exec('n1', ['baton', 'setup', '--print', ...options]);
  const pairs = Object.entries(parameters).map(([name, value]) => `'${name}=${value}'`);
  const script = stdout
    .replace('manage_northd' in parameters ? ' manage_northd=yes' : '', '')
    .replace(/'?master_ip=\S+/, (given) =>
      [...('master_ip' in parameters ? [] : [given]), ...pairs].join(' '),
    );
  await sh(lab, 'n1', `cd /tmp\n${script}`);
}

/** Changes the parameters of several resources in one write. */
export async function change(lab: Lab, resources: Record<string, Record<string, string>>) {
  await sh(lab, 'n1', 'pcs cluster cib /tmp/next.xml');
  for (const [id, parameters] of Object.entries(resources)) {
    const pairs = Object.entries(parameters).map(([name, value]) => `${name}=${value}`);
    await lab.exec('n1', ['pcs', '-f', '/tmp/next.xml', 'resource', 'update', id, ...pairs]);
  }
  await sh(lab, 'n1', 'pcs cluster cib-push /tmp/next.xml --config');
}

/** The Connection rows of a member's database, in order of their targets. */
export async function connections(lab: Lab, node, ctl: string, columns = 'target,inactivity_probe') {
  const text = await sh(
    lab,
    node,
    `${ctl} --format=csv --data=bare --no-headings --columns=${columns} list Connection`,
  );
  return text.split('\n').sort();
}

export async function switchOver(lab: Lab) {
  const { master } = await converged(lab);
  await sh(lab, master, 'baton switchover --yes');
  const after = await converged(lab);
  expect(after.master).not.toBe(master);
  return after;
}

export const problemShown = (lab: Lab, problem: object) =>
  eventually(async () =>
    expect((await status(lab)).problems).toContainEqual(expect.objectContaining(problem)),
  );
