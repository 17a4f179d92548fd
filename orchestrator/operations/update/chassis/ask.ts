import * as z from 'zod/mini';
import type { Deadline } from '../../../../agents/lib/system/deadline';
import { Counter, type Ovn, readRows, select, transactOn } from '../../../inspect/chassis/read';

// Raising nb_cfg asks every chassis to report once it has installed the flows of that moment.

const FIRST_POLL = 50;
const LONGEST_POLL = 1000;

const RequestRow = z.object({ nb_cfg: Counter });
const AnswerRow = z.object({ name: z.string(), nb_cfg: Counter });

/** Gives the request's number. */
export async function askChassis(ovn: Ovn): Promise<number> {
  const raise = { op: 'mutate', table: 'NB_Global', where: [], mutations: [['nb_cfg', '+=', 1]] };
  const [, rows] = await transactOn(ovn, 'nb', raise, select('NB_Global', ['nb_cfg']));
  const [row] = readRows(RequestRow, rows);
  if (!row) throw new Error('the Northbound has no NB_Global row, so northd has never run');
  return row.nb_cfg;
}

export interface Answers {
  /** northd has passed the request on. */
  passedOn: boolean;
  /** The names that have not answered. */
  late: string[];
}

async function readAnswers(ovn: Ovn, request: number, names: string[]): Promise<Answers> {
  const answers = select('Chassis_Private', ['name', 'nb_cfg'], ['nb_cfg', '>=', request]);
  const [globals, rows] = await transactOn(ovn, 'sb', select('SB_Global', ['nb_cfg']), answers);
  const latest = readRows(RequestRow, globals)[0]?.nb_cfg ?? 0;
  // A higher number than any request is left from before a restore.
  const answered = new Set(
    readRows(AnswerRow, rows).flatMap((row) => (row.nb_cfg <= latest ? row.name : [])),
  );
  return { passedOn: latest >= request, late: names.filter((name) => !answered.has(name)) };
}

/** Waits until all of `names` have answered, or the time is up. It outlasts a change of master or leader. */
export async function awaitAnswers(
  given: Ovn,
  request: number,
  names: string[],
  { end, signal }: { end: Deadline; signal?: AbortSignal },
): Promise<Answers> {
  let [ovn, answers]: [Ovn, Answers] = [given, { passedOn: false, late: names }];
  async function look(): Promise<true | undefined> {
    try {
      answers = await readAnswers(ovn, request, answers.late);
    } catch {
      ovn = { ...ovn, seen: await ovn.backend.observe(ovn.seen.cluster.resource).catch(() => ovn.seen) };
    }
    return (answers.passedOn && answers.late.length === 0) || undefined;
  }
  // Most answer at once. For the others, the Southbound is not asked twenty times a second.
  if (!(await end.within(LONGEST_POLL).poll(look, FIRST_POLL, signal)))
    await end.poll(look, LONGEST_POLL, signal);
  return answers;
}
