import { expect } from 'vitest';
import { chooseReleases } from '../../orchestrator/demo/releases';
import type { Lab } from '../../orchestrator/lab/lab';
import { type Ledger, startLedger } from '../../orchestrator/lab/ledger/ledger';
import { formatReport } from '../../orchestrator/lab/ledger/report';
import type { Release } from '../../orchestrator/lab/release';
import { backupsOf, converged, deploy, RESOURCE, sh } from '../cluster/steps';
import { awaitLostWrites, dismissLostWrites, traceLostWrites } from './lost-writes';

// The bounds of docs/guide/data-loss.md. The ledger writes 40 times a second.
const MOST_LOST = 20;
const MOST_DEAF = 2000;

/** A converged cluster that takes one fault after another. */
export interface Stage {
  lab: Lab;
  /** What every node has installed. */
  release: Release;
  /** A seeded whole number below `limit`. */
  random: (limit: number) => number;
  /** By database, the records that this fault's power cuts took off the disks. No file can hold those. */
  torn: Record<'nb' | 'sb', string>;
  /** The last ledger, all of whose surviving writes every member held before the next fault. */
  settled?: { ledger: Ledger; lost: number };
}

export interface Scene {
  stage: Stage;
  lab: Lab;
  ledger: Ledger;
  master: string;
  /** In a seeded order. */
  backups: string[];
  backup: string;
  term: number;
}

export interface Fault {
  name: string;
  /** The master dies unsealed, so writes that had not reached its successor may be lost. */
  crash?: true;
  /** How many writes such a crash may lose, if not the usual number. */
  mostLost?: number;
  /** For how many milliseconds a listening client may miss writes, if not the usual number. */
  mostDeaf?: number;
  /** The old master's files are gone too, so it has nothing to set aside. */
  wipes?: true;
  /** Resolves once the fault has been noticed, and its cause is gone. */
  inject: (scene: Scene) => Promise<unknown>;
}

export const termOf = (state) =>
  Math.max(...state.members.map(({ databases }) => databases.nb?.position?.term ?? 0));

export function shuffle<T>(items: T[], random: Stage['random']) {
  const left = [...items];
  return items.flatMap(() => left.splice(random(left.length), 1));
}

/** Short intervals and timeouts, so that a fault takes seconds. A fenced node stays off until the test says. */
export async function setStage(lab: Lab, seed: number): Promise<Stage> {
  await deploy(lab);
  await sh(
    lab,
    'n1',
    `pcs property set stonith-action=off
     pcs resource update ${RESOURCE} op monitor interval=3s timeout=20s role=Promoted op monitor interval=4s timeout=20s role=Unpromoted op demote timeout=25s meta failure-timeout=8s`,
  );
  // Park and Miller's generator.
  let state = (Math.abs(seed) % 2147483646) + 1;
  const random = (limit) => Math.floor(((state = (state * 48271) % 2147483647) / 256) % limit);
  return { lab, release: chooseReleases({}).from, random, torn: { nb: '', sb: '' } };
}

async function audit(ledger: Ledger) {
  const report = await ledger.finish();
  expect(report.members.equal, formatReport(report)).toBe(true);
  expect(report.databases.map(({ losses }) => losses.damaged)).toEqual([0, 0]);
  return report;
}

/** Injects one fault under the ledger, and checks that the cluster comes back by itself with no more lost than it may. */
export async function survive(stage: Stage, fault: Fault) {
  const { lab, random } = stage;
  const before = await converged(lab);
  if (!stage.settled) {
    const first = await startLedger(lab);
    stage.settled = { ledger: first, lost: (await audit(first)).lost };
  }
  stage.torn = { nb: '', sb: '' };
  const backups = shuffle(backupsOf(before), random);
  const ledger = await startLedger(lab);
  try {
    await ledger.progress();
    const began = performance.now();
    await fault.inject({
      stage,
      lab,
      ledger,
      master: before.master,
      backups,
      backup: backups[0]!,
      term: termOf(before),
    });
    await converged(lab, 180_000);
    const seconds = (performance.now() - began) / 1000;
    await ledger.progress();

    const report = await audit(ledger);
    expect((await audit(stage.settled.ledger)).lost, 'writes from before the fault').toBe(stage.settled.lost);
    if (!fault.crash) expect(report.lost, formatReport(report)).toBe(0);
    expect(report.lost, formatReport(report)).toBeLessThanOrEqual(fault.mostLost ?? MOST_LOST);
    expect(report.longestDeafnessMs, formatReport(report)).toBeLessThanOrEqual(fault.mostDeaf ?? MOST_DEAF);
    const reported = await awaitLostWrites(lab);
    const { kept, untraced } = await traceLostWrites(stage, ledger, report, reported);
    if (!fault.wipes) expect(untraced, 'lost writes that no reported file holds').toEqual([]);
    await dismissLostWrites(lab, reported);
    stage.settled = { ledger, lost: report.lost };
    return { ...report, seconds, reported, kept };
  } finally {
    await ledger.stop();
  }
}
