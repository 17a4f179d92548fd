import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import type { Lab } from '../../orchestrator/lab/lab';
import { HUB } from '../../orchestrator/lab/layout';
import { OVN_LEDGER } from '../../orchestrator/lab/ledger/databases';
import { startLedger } from '../../orchestrator/lab/ledger/ledger';
import { awaitSync, type Contender, sh, waitFor } from './contenders';
import { ban, clearBans } from './pauses';

const SIZE = 50;
// The bundle lies as deep below the root as this file does.
const CLIENTS = join(__dirname, '../../test/bench/fleet-clients.mjs');
const SCHEMA = '/usr/share/ovn/ovn-sb.ovsschema';

async function startFleet(lab: Lab, probeSeconds: number) {
  await sh(lab, HUB, 'cat >/run/fleet.mjs', readFileSync(CLIENTS, 'utf8'));
  await sh(lab, HUB, 'cat >/run/fleet.ovsschema', readFileSync(lab.diskPath('n1', SCHEMA), 'utf8'));
  const input = new PassThrough();
  /** Each time that every client had its copy. */
  const whole: { copies: number; time: number }[] = [];
  const words = [lab.vip, 6642, SIZE, probeSeconds * 1000, '/run/fleet.ovsschema'].map(String);
  const ended = lab.exec(HUB, ['node', '/run/fleet.mjs', ...words], {
    input,
    timeout: 1_800_000,
    reject: false,
    onLine: (line) => whole.push({ copies: Number(line), time: performance.now() }),
  });
  const awaitCopies = (least: number) =>
    waitFor('the fleet to have its copies', () =>
      Promise.resolve(whole.find(({ copies }) => copies >= least)),
    );
  return { awaitCopies, countCopies: () => whole.at(-1)?.copies ?? 0, stop: () => (input.end(), ended) };
}

/** In seconds: each database's longest pause, and the time from the ban until the last client has its new copy. */
export async function measureFleet(lab: Lab, contender: Contender, probeSeconds: number) {
  const master = await awaitSync(lab, contender);
  const fleet = await startFleet(lab, probeSeconds);
  try {
    await fleet.awaitCopies(SIZE);
    const nb = await startLedger(lab, { databases: [OVN_LEDGER.nb] });
    const sb = await startLedger(lab, { databases: [OVN_LEDGER.sb] });
    const [copies, began] = [fleet.countCopies(), performance.now()];
    await ban(lab, master);
    // Clients that give up on a busy server can keep it busy for ever.
    const { time } = await fleet.awaitCopies(copies + SIZE).catch(() => ({ time: Infinity }));
    await Promise.all([nb.stop(), sb.stop()]);
    await clearBans(lab);
    return { nb: nb.longestPauseMs / 1000, sb: sb.longestPauseMs / 1000, current: (time - began) / 1000 };
  } finally {
    await fleet.stop();
  }
}
