import { toDeleteRecord } from '../../../../agents/lib/cib/decide/mends';
import type { Finding } from '../../../../schemas/status';
import { joinWords } from '../../../core/decide/shell-words';

/** Without `node`, it is about the whole cluster. */
export function finding(code: string, why: string, mend?: string | null, node?: string | null): Finding {
  return { code, node: node ?? null, why, mend: mend ?? null };
}

/** For a record that cannot be read. */
export const deleteRecord = (name: string): string => joinWords(toDeleteRecord(name));
