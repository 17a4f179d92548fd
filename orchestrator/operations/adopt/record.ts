import { Adoption, adoptionKey } from '../../../schemas/adoption';
import { valueOf } from '../../../schemas/record';
import type { Cib } from '../../backends/pacemaker/cib';
import { readStored, requireReadable } from '../../backends/pacemaker/records';
import { Halted } from '../../core/exit';
import { hasTurn, TAKEN_OVER } from './decide/steps';

export const readAdoption = (cib: Cib, resource: string): Adoption | undefined =>
  requireReadable(cib, Adoption, adoptionKey(resource));

/** For an operator who finds the resource in maintenance. Undefined unless a change of agent is under way. */
export function explainUnfinishedAdoption(cib: Cib, resource: string): string | undefined {
  const record = valueOf(readStored(cib, Adoption, adoptionKey(resource)));
  if (!record || record.stage === 'finished') return undefined;
  return `baton adopt keeps ${resource} in maintenance. If it is not running any more, baton adopt finishes the change and baton adopt --revert goes back`;
}

/** The record, as long as the run with `token` is the one that may act. */
export function requireTurn(cib: Cib, resource: string, token: string): Adoption {
  const record = readAdoption(cib, resource);
  if (!hasTurn(record, token)) throw new Halted(TAKEN_OVER.code, TAKEN_OVER.why);
  return record;
}
