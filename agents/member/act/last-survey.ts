import { renameSync, writeFileSync } from 'node:fs';
import * as z from 'zod/mini';
import { MemberReport } from '../../../schemas/member-report';
import { readRecord, valueOf } from '../../../schemas/record';
import { messageOf } from '../../errors';
import { readIfThere } from '../../files';
import type { Peer } from '../decide/observed';
import { type Member, runFile } from './member';

/** What a master needs to know of its peers just when the CIB may not answer. */
const LastSurvey = z.object({
  master: z.boolean(),
  peers: z.array(
    z.object({
      node: z.string(),
      eligible: z.boolean(),
      votes: z.optional(z.boolean()),
      report: z.optional(MemberReport),
    }),
  ),
});
type LastSurvey = z.infer<typeof LastSurvey>;

const fileOf = (member: Member): string => runFile(member, 'last-survey');

export function rememberSurvey(member: Member, master: boolean, all: Peer[]): void {
  const peers = master
    ? all.map(({ node, eligible, votes, report }) => ({ node, eligible, votes, report }))
    : [];
  const [file, text] = [fileOf(member), JSON.stringify({ master, peers })];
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
