import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chooseReleases, deriveRelease } from '../../orchestrator/demo/releases';
import type { Lab } from '../../orchestrator/lab/lab';
import { awaitRaft, findLeader } from '../../orchestrator/lab/raft';
import { cut, mend } from '../cluster/cutting';
import { expectLive, expectNothingLeft, readEvents, stagePackage } from '../cluster/raft-updating';
import {
  converged,
  expectNothingLost,
  formatPause,
  labForTest,
  ledgerForTest,
  sh,
  status,
} from '../cluster/steps';
import { baton } from '../cluster/updating';

const SEED = Number(process.env.CHAOS_SEED ?? 1);
const COUNT = Number(process.env.CHAOS_FAULTS ?? 50);
/** So short that even a small conversion has it raised. */
const TIMER = 800;
/** Calls in a row that may end with no fault to blame. */
const MOST_TRIES = 4;

const print = (line) => process.stdout.write(`${line}\n`);

interface Scene {
  lab: Lab;
  node: string;
  key: 'nb' | 'sb';
  /** Signals the update. */
  signal: (name: string) => Promise<unknown>;
}

const signalServer = ({ lab, key }: Scene, node: string, name: string) =>
  sh(lab, node, `kill -${name} "$(cat /run/ovn/ovn${key}_db.pid)" || true`);

/** Each mends what an operator would. */
const FAULTS: Record<string, (scene: Scene) => Promise<unknown>> = {
  'the update is killed': ({ signal }) => signal('KILL'),
  'the update is interrupted': ({ signal }) => signal('INT'),
  'the update is interrupted, and aborted': ({ signal }) => signal('TERM'),
  'a server crashes': (scene) => signalServer(scene, scene.node, 'KILL'),
  'a leader crashes': async (scene) =>
    signalServer(scene, (await findLeader(scene.lab, scene.key)) ?? scene.node, 'KILL'),
  async 'a server freezes'(scene) {
    await sh(
      scene.lab,
      scene.node,
      `pid=$(cat /run/ovn/ovn${scene.key}_db.pid) && kill -STOP $pid && sleep 2 && kill -CONT $pid || true`,
    );
  },
  async 'a member is restarted'({ lab, node, key }) {
    await lab.exec(node, ['systemctl', 'restart', `ovn-ovsdb-server-${key}`], { reject: false });
  },
  async 'a member is cut off'({ lab, node }) {
    await cut(lab, node);
    await sleep(2000);
    await mend(lab, node);
  },
  async 'a node loses power'({ lab, node }) {
    await lab.powerOff(node);
    await lab.powerOn(node, { cluster: false });
    await lab.exec(node, ['systemctl', 'start', 'ovn-central'], { reject: false });
  },
};

const draws = fc.record({
  name: fc.constantFrom(...Object.keys(FAULTS)),
  /** How many events it lets pass. */
  after: fc.nat(5),
  node: fc.constantFrom('n1', 'n2', 'n3'),
  key: fc.constantFrom('nb' as const, 'sb' as const),
});

test(
  `${COUNT} random faults during updates of a RAFT cluster, from seed ${SEED}`,
  { timeout: 1_700_000 },
  async () => {
    expect(
      Number.isInteger(SEED) && COUNT >= 1 && COUNT <= 200,
      'CHAOS_SEED is whole, and CHAOS_FAULTS 1 to 200',
    ).toBe(true);
    const faults = fc.sample(fc.noBias(draws), { seed: SEED, numRuns: COUNT });
    const lab = await labForTest({ raft: true, electionTimer: TIMER });
    const ledger = await ledgerForTest(lab);
    let [calls, updates] = [0, 0];

    /** Runs baton on the next node, with faults between its events, one at a time. Gives those that struck. */
    async function call(words: string[]) {
      const host = lab.nodes[calls++ % lab.nodes.length]!;
      const struck: string[] = [];
      let [pid, passed, isHeld] = ['', 0, words.includes('--resume')];
      let striking: Promise<unknown> | undefined;
      function onLine(line: string) {
        pid ||= /^pid (\d+)$/.exec(line)?.[1] ?? '';
        const [{ event, code, message } = {} as never] = readEvents(line);
        if (['halt', 'refused', 'error', 'warning'].includes(event))
          print(`    ${event} ${code}: ${message}`);
        // A start that converts is no fault of an update that does not hold yet, or holds no more.
        isHeld = event === 'hold' || (isHeld && event !== 'release');
        const fault = faults[0];
        const isStep =
          event && !['plan', 'wait', 'halt', 'refused', 'error', 'interrupting', 'done'].includes(event);
        if (!fault || !isStep || !isHeld || striking || passed++ < fault.after) return;
        faults.shift();
        struck.push(fault.name);
        print(
          `${COUNT - faults.length}. after ${event}: ${fault.name} (${fault.node}, ${fault.key}; baton on ${host})`,
        );
        const signal = (name: string) => sh(lab, host, `kill -${name} ${pid} || true`);
        striking = FAULTS[fault.name]!({ lab, ...fault, signal }).then(() => {
          [passed, striking] = [0, fault.name.startsWith('the update') ? striking : undefined];
        });
      }
      const argv = [
        'sh',
        '-c',
        'echo "pid $$"; exec baton update --yes --json "$@" 2>/dev/null',
        'sh',
        ...words,
      ];
      await lab.exec(host, argv, { reject: false, onLine });
      await striking;
      return struck;
    }

    for (let release = chooseReleases({}).to; faults.length > 0; release = deriveRelease(release)) {
      const anew = [
        '--sync-timeout',
        '30s',
        '--no-snapshot',
        '--run',
        stagePackage(lab, `r${++updates}`, release),
      ];
      const last = (await status(lab)).update?.began;
      for (let tries = 0, words = anew; ;) {
        const struck = await call(words);
        tries = struck.length > 0 ? 0 : tries + 1;
        if (struck.at(-1)?.endsWith('aborted')) await baton(lab, 'n2', 'update --abort --yes');
        const { update, problems } = await status(lab);
        expect(problems.map(({ code }) => code)).not.toContain('schema-moved');
        if (update?.state === 'finished' && update.began !== last) break;
        expect(tries, JSON.stringify({ update, problems })).toBeLessThan(MOST_TRIES);
        words = update && update.state !== 'finished' ? ['--resume'] : anew;
        if (words === anew) await awaitRaft(lab);
      }
      await converged(lab, 30_000);
      await expectLive(lab, release);
      await expectNothingLeft(lab, TIMER);
      print(`Update ${updates} is finished`);
    }
    const report = await expectNothingLost(ledger);
    print(
      `${COUNT} faults in ${updates} updates and ${calls} calls: ${report.lost} of ${report.acknowledged} writes lost, ${formatPause(report)}`,
    );
  },
);
