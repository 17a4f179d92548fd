import { renameSync, writeFileSync } from 'node:fs';
import * as z from 'zod/mini';
import { Lagging } from '../../../schemas/lagging';
import { MemberReport } from '../../../schemas/member-report';
import { Position } from '../../../schemas/position';
import { readRecord, valueOf } from '../../../schemas/record';
import { messageOf } from '../../lib/system/errors';
import { readIfThere } from '../../lib/system/files';
import type { Observed } from '../../lib/protocol/observed';
import { type Member, runFile } from './member';

/** What a member needs to know of itself and its peers just when the CIB may not answer. */
const LastSurvey = z.object({
  master: z.boolean(),
  at: z.optional(Position),
  address: z.optional(z.string()),
  /** This member's own record. */
  lagging: z.optional(Lagging),
  peers: z.array(
    z.object({
      node: z.string(),
      eligible: z.boolean(),
      votes: z.optional(z.boolean()),
      report: z.optional(MemberReport),
    }),
  ),
});
export type LastSurvey = z.infer<typeof LastSurvey>;

const fileOf = (member: Member): string => runFile(member, 'last-survey');

/** `serving` is the position in this member's note, if it has answered as the master. */
export function rememberSurvey(
  member: Member,
  { node, peers, published: { report }, lagging }: Pick<Observed, 'node' | 'peers' | 'published' | 'lagging'>,
  serving: Position | undefined,
): void {
  const survey: LastSurvey = {
    // A master whose servers are too busy to say so is the master still.
    master: serving !== undefined || report?.role === 'master',
    at: serving ?? Object.values(report?.databases ?? {})[0]?.position,
    address: report?.address,
    lagging: lagging?.[node],
    peers: peers.map(({ node, eligible, votes, report }) => ({ node, eligible, votes, report })),
  };
  const [file, text] = [fileOf(member), JSON.stringify(survey)];
  try {
    if (readIfThere(file) === text) return;
    writeFileSync(`${file}.${process.pid}`, text);
    renameSync(`${file}.${process.pid}`, file);
  } catch (error) {
    member.log.warn(`cannot note the peers: ${messageOf(error)}`);
  }
}

export const recallSurvey = (member: Member): LastSurvey =>
  valueOf(readRecord(LastSurvey, readIfThere(fileOf(member)))) ?? { master: false, peers: [] };
