import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { formatDatabaseFile } from '../../agents/lib/ovsdb/database-file';
import { isServed } from '../../orchestrator/demo/checks';
import type { Lab } from '../../orchestrator/lab/lab';
import { RELEASES } from '../../orchestrator/lab/layout';
import { parseSchema } from '../../schemas/ovsdb-schema';
import { promote } from '../cluster/promote';
import { blocksOf, runBlocks } from '../cluster/runbook';
import {
  backupsOf,
  converged,
  eventually,
  expectNoFailedAction,
  expectNothingLost,
  ledgerForTest,
  sh,
  status,
} from '../cluster/steps';
import { baton, expectExit } from '../cluster/updating';
import { shippedRelease } from './apt';
import { serversWithBaton } from './servers';

const ownGroup = /^\d+:memory:(.*)$/m.exec(readFileSync('/proc/self/cgroup', 'utf8'))?.[1];
const OWN_GROUP = ownGroup && join('/sys/fs/cgroup/memory', ownGroup);
/** The Southbound needs about 150 MB to convert. */
const [SHORT, ENOUGH_FOR_ONE] = [170e6, 700e6];

/** A memory cgroup beneath this process's own. Make it before the lab, so that it is removed after that. */
function groupForTest() {
  const name = `baton-test-${randomUUID()}`;
  const folder = join(OWN_GROUP!, name);
  mkdirSync(folder);
  onTestFinished(() => eventually(() => rmdirSync(folder)));
  const read = (file: string) => readFileSync(join(folder, file), 'utf8');
  return {
    /** For a node's shell. */
    procs: `/run/memory/${name}/cgroup.procs`,
    limit: (bytes: number) => writeFileSync(join(folder, 'memory.limit_in_bytes'), String(bytes)),
    resident: () => Number(/^total_rss (\d+)/m.exec(read('memory.stat'))![1]),
    kills: () => Number(/^oom_kill (\d+)/m.exec(read('memory.oom_control'))![1]),
  };
}

/** With a table that northd does not know, and so neither empties nor loads. */
function addBallast(version: string, columns = {}) {
  const edit = (file) => {
    const json = JSON.parse(file.text);
    const values = { type: { key: 'string', min: 0, max: 'unlimited' } };
    json.tables.Ballast = { isRoot: true, columns: { values, ...columns } };
    const text = JSON.stringify({ ...json, cksum: undefined, version });
    return { ...file, text, schema: parseSchema(text) };
  };
  const shipped = shippedRelease();
  return { ...shipped, nb: edit(shipped.nb), sb: edit(shipped.sb) };
}

function plantBallast(lab: Lab, { text }) {
  const row = (at: number) => ({
    values: ['set', Array.from({ length: 500 }, (_, each) => `${at}.${each}.ballast`)],
  });
  const Ballast = Object.fromEntries(Array.from({ length: 2000 }, (_, at) => [randomUUID(), row(at)]));
  const file = formatDatabaseFile(JSON.parse(text), { SB_Global: { [randomUUID()]: {} }, Ballast });
  writeFileSync(lab.diskPath('n1', '/var/lib/ovn/ovnsb_db.db'), file);
}

test.skipIf(!OWN_GROUP || !existsSync(OWN_GROUP))(
  "a conversion that lacks memory fails by itself, and the kernel kills nothing (needs cgroup v1's memory controller)",
  async () => {
    const [unit, shell] = [groupForTest(), groupForTest()];
    const lab = await serversWithBaton();
    const [from, to] = [addBallast('98.0.0'), addBallast('99.0.0', { added: { type: 'string' } })];
    await runBlocks(lab, blocksOf('deploy.md', '1. Prepare the nodes'));
    for (const node of lab.nodes) {
      await sh(lab, node, `rm -f /var/lib/ovn/*.db; ${lab.stageRelease('ballast', from)}`);
      await sh(lab, node, 'nsenter --target 1 --cgroup mount --mkdir -t cgroup -o memory cgroup /run/memory');
    }
    plantBallast(lab, from.sb);
    await runBlocks(lab, blocksOf('deploy.md', '2. Create the resource'));
    const first = await converged(lab);
    const [short, roomy] = backupsOf(first);
    const [install, schemas] = [lab.stageRelease('next', to), `${RELEASES}/next`];

    // A rehearsal, under a limit at which the kernel kills the bare tool.
    const confined = (line: string) =>
      lab.exec('n1', ['sh', '-c', `echo $$ >${shell.procs}; ${line}`], { reject: false });
    const rehearse = `baton schema rehearse ${schemas}`;
    shell.limit(110e6);
    await expectExit(
      confined(rehearse),
      3,
      'not enough memory: ovsdb-tool needs more than',
      '[memory-short]',
    );
    expect(shell.kills()).toBe(0);
    await confined('ovsdb-tool compact /var/lib/ovn/ovnsb_db.db /var/tmp/bare.db');
    expect(shell.kills()).toBe(1);

    // What was spare when the tool began is then taken away.
    shell.limit(ENOUGH_FOR_ONE);
    const overtaken = confined(rehearse);
    await sh(
      lab,
      'n1',
      `until pid=$(pgrep -f '^ovsdb-tool compact .*/sb[.]db'); do sleep 0.02; done; kill -STOP $pid`,
    );
    shell.limit(shell.resident() + 24e6);
    await expectExit(overtaken, 3, 'ovsdb-tool was stopped as this node ran out', '[memory-short]');
    expect(shell.kills()).toBe(1);

    // The plan asks the node that is to convert, about Pacemaker's cgroup.
    const processes = '$(cat /sys/fs/cgroup/system.slice/pacemaker.service/cgroup.procs)';
    await sh(lab, short, `for pid in ${processes}; do echo $pid >${unit.procs} || :; done`);
    const plan = () => baton(lab, 'n1', `update --dry-run --schemas ${schemas}`);
    await expectExit(
      plan(),
      0,
      `from ${first.master} to ${short}`,
      'Memory needed: ',
      'ovn-controllers first',
    );
    unit.limit(SHORT);
    await expectExit(plan(), 3, `of memory to convert, and ${short} can spare`, '[memory-short]');

    // With no plan, the master goes on with the old schema.
    const ledger = await ledgerForTest(lab);
    const readUnit = () => sh(lab, short, 'systemctl show pacemaker --property=ActiveState,InvocationID');
    const running = await readUnit();
    await sh(lab, short, install);
    await promote(lab, short);
    expect((await status(lab)).problems).toContainEqual(
      expect.objectContaining({
        code: 'conversion-failed',
        why: expect.stringContaining('OVN_Southbound cannot be converted to 99.0.0: not enough memory'),
      }),
    );
    expect(await isServed(lab, from)).toBe(true);
    await ledger.progress();

    unit.limit(ENOUGH_FOR_ONE);
    await promote(lab, roomy);
    await promote(lab, short);
    expect(await isServed(lab, to)).toBe(true);
    expect(await sh(lab, short, 'find /var/lib/ovn -name "*.compacted" -o -name "*.next"')).toBe('');
    expect([unit.kills(), await readUnit()]).toEqual([0, running]);
    await expectNothingLost(ledger);
    await expectNoFailedAction(lab);
  },
);
