import { formatRows, type LostWrites, nameKeptSet } from '../../../../schemas/lost-writes';
import type { Member, Observed } from '../../../../schemas/observed';
import type { Finding } from '../../../../schemas/status';
import { listSuspectSets } from '../../../core/decide/members';
import { forResource } from '../../../core/decide/mends';
import { joinWords } from '../../../core/decide/shell-words';
import { finding } from './finding';

/** The oldest first. */
export function listLostWrites(member: Member): LostWrites[] {
  return listSuspectSets(member).flatMap((set) => {
    const telling = set.filter(({ holds }) => holds !== 'nothing');
    const databases = Object.fromEntries(telling.map(({ key, holds, rows }) => [key, { holds, rows }]));
    return telling.length > 0 ? { set: nameKeptSet(set[0].stamp, 'set-aside', member.node), databases } : [];
  });
}

function explain(cluster: Observed, node: string, { set, databases }: LostWrites): Finding {
  const verdicts = Object.entries(databases).sort(([a], [b]) => (a < b ? -1 : 1));
  if (verdicts.some(([, { holds }]) => holds === 'pending'))
    return finding('comparing', 'it is finding out whether its old files hold lost writes', null, node);
  const run = (verb: string): string => forResource(cluster, joinWords(['baton', 'snapshot', verb, set]));
  const damaged = verdicts.find(([, { holds }]) => holds === 'damaged');
  if (damaged) {
    const why = `its old file of ${damaged[0]} is damaged, and may hold writes that no other copy has; check its disk, and then dismiss this`;
    return finding('lost-writes', why, run('delete'), node);
  }
  const parts = verdicts.map(([key, verdict]) => {
    const rows = formatRows(verdict);
    if (verdict.holds === 'lost') return `rows of ${key}: ${rows}`;
    return `${key} cannot be told from later writes${rows && `, and differed in rows of ${rows}`}`;
  });
  const holds = verdicts.some(([, verdict]) => verdict.holds === 'lost') ? 'hold' : 'may hold';
  const why = `its old files ${holds} writes that a failover lost (${parts.join('; ')}); once you have seen to them, dismiss this with ${run('delete')}`;
  return finding('lost-writes', why, run('diff'), node);
}

export const findLostWrites = (cluster: Observed, member: Member): Finding[] =>
  listLostWrites(member).map((set) => explain(cluster, member.node, set));
