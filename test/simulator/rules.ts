import { nextBackupStep } from '../../agents/member/decide/backup-step';
import { nextPeerListenerStep } from '../../agents/member/decide/copying';
import { judgeHealth } from '../../agents/member/decide/health';
import { nextMasterStep, raiseFloor } from '../../agents/member/decide/master-step';
import { advanceStep, nextPromoteStep, openTerm, reserveTerm } from '../../agents/member/decide/promotion';
import {
  reportBackup,
  reportFailedStep,
  reportMaster,
  reportStopped,
} from '../../agents/member/decide/report';
import { decideSchemaMove } from '../../agents/member/decide/schema-move';
import { judgeSeal } from '../../agents/member/decide/seal';

/** Every decision that the model takes goes through this table, so that a test can break one. */
export const RULES = {
  advanceStep,
  decideSchemaMove,
  judgeHealth,
  judgeSeal,
  nextBackupStep,
  nextMasterStep,
  nextPeerListenerStep,
  nextPromoteStep,
  openTerm,
  raiseFloor,
  reportBackup,
  reportFailedStep,
  reportMaster,
  reportStopped,
  reserveTerm,
  /** Rule 1, which the agent keeps in its acting: the release whose schema a new copy is made on. */
  chooseCopySchema: (releases: { source: number; installed: number }) => releases.source,
  fencing: true,
};

export type Rules = typeof RULES;
