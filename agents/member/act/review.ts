import { nextBackupStep } from '../decide/backup-step';
import { judgeHealth } from '../decide/health';
import { nextMasterStep } from '../decide/master-step';
import type { Local, Observed } from '../decide/observed';
import { reportBackup, reportMaster, type Standing } from '../decide/report';
import type { Step } from '../decide/step';
import type { Member } from './member';
import { observeAsBackup, observeAsMaster } from './observe';

export interface Review {
  observed: Observed;
  step: Step;
  standing: Standing;
}

/** What a running member should tell the cluster and do next. Undefined if it is stopped or failed. */
export async function review(member: Member, local: Local): Promise<Review | undefined> {
  const { state } = judgeHealth(local);
  if (state === 'master') {
    const observed = await observeAsMaster(member, local);
    return { observed, step: nextMasterStep(observed), standing: reportMaster(observed) };
  }
  if (state !== 'backup') return undefined;
  const observed = await observeAsBackup(member);
  if (judgeHealth(observed).state !== 'backup') return undefined;
  const step = nextBackupStep(observed);
  return { observed, step, standing: reportBackup(observed, step) };
}
