import { nextBackupStep } from '../../agents/member/rules/backup-step';
import { nextPeerListenerStep } from '../../agents/member/rules/copying';
import { judgeHealth } from '../../agents/lib/protocol/health';
import { nextMasterStep } from '../../agents/member/rules/master-step';
import { raiseFloor } from '../../agents/lib/protocol/floor';
import { advanceStep, nextPromoteStep, openTerm, reserveTerm } from '../../agents/member/rules/promotion';
import {
  reportBackup,
  reportFailedStep,
  reportMaster,
  reportStopped,
} from '../../agents/member/rules/report';
import { decideSchemaMove } from '../../agents/lib/protocol/schema-move';
import { judgeSeal } from '../../agents/member/rules/seal';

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
