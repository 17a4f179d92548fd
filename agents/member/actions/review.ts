import { nextBackupStep } from '../rules/backup-step';
import { judgeHealth } from '../../lib/protocol/health';
import { nextMasterStep } from '../rules/master-step';
import type { Local, Observed } from '../../lib/protocol/observed';
import { reportBackup, reportMaster, type Standing } from '../rules/report';
import type { Step } from '../../lib/protocol/step';
import type { Survey } from './survey';

export interface Review {
  observed: Observed;
  step: Step;
  standing: Standing;
}

/** What a running member should tell the cluster and do next. Undefined if the survey no longer fits it. */
export function review({ surroundings, asked, isCurrent }: Survey, local: Local): Review | undefined {
  if (!isCurrent()) return undefined;
  const observed = { ...surroundings, ...local };
  const { state } = judgeHealth(local);
  if (state === 'master')
    return { observed, step: nextMasterStep(observed), standing: reportMaster(observed) };
  if (state !== 'backup' || !asked) return undefined;
  const step = nextBackupStep(observed);
  return { observed, step, standing: reportBackup(observed, step) };
}
