import type { Cib } from '../../../agents/lib/cib/cib';
import { Adoption, adoptionKey } from '../../../schemas/adoption';
import { requireReadable } from '../../backends/pacemaker/records';
import { Halted } from '../../core/exit';
import { hasTurn, TAKEN_OVER } from './decide/steps';

export const readAdoption = (cib: Cib, resource: string): Adoption | undefined =>
  requireReadable(cib, Adoption, adoptionKey(resource));

/** The record, as long as the run with `token` is the one that may act. */
export function requireTurn(cib: Cib, resource: string, token: string): Adoption {
  const record = readAdoption(cib, resource);
  if (!hasTurn(record, token)) throw new Halted(TAKEN_OVER.code, TAKEN_OVER.why);
  return record;
}
