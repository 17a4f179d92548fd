import { writeFileSync } from 'node:fs';
import { readRecord, valueOf } from '../../../schemas/record';
import { messageOf } from '../../lib/system/errors';
import { readIfThere } from '../../lib/system/files';
import { readFates } from '../../lib/cib/fates';
import { runTool } from '../../lib/system/run-tool';
import { describeVacancy, findIncidents, listGone, Memory, NOTHING_SEEN } from '../rules/incidents';
import type { Fates, Observed } from '../../lib/protocol/observed';
import { findMaster } from '../rules/peers';
import { noteEvent } from './history';
import { type Member, runFile } from './member';
import type { Survey } from './survey';

// The history is worth no failure and no wait, so nothing here throws.

const PATIENCE_MILLISECONDS = 2000;

const memoryFile = (member: Member): string => runFile(member, 'witnessed');
const heardFile = (member: Member): string => runFile(member, 'master-heard');

const complain = ({ log }: Member, error: unknown): void =>
  log.warn(`the history may lack an event: ${messageOf(error)}`);

async function askFates({ deadline }: Member): Promise<Fates> {
  return readFates(await runTool('crm_mon', ['--output-as=xml'], deadline.within(PATIENCE_MILLISECONDS)));
}

const recall = (member: Member): Memory =>
  valueOf(readRecord(Memory, readIfThere(memoryFile(member)))) ?? NOTHING_SEEN;

/** It may be this member, which then asks no one. */
const hearsMaster = ({ asked, surroundings }: Survey): boolean =>
  !asked || findMaster({ ...surroundings, databases: [] }) !== undefined;

/** Notes what has become of the other members since the watcher's last survey. This one was begun at `time`. */
export async function witness(member: Member, survey: Survey, time: number): Promise<void> {
  const { surroundings } = survey;
  try {
    if (hearsMaster(survey)) writeFileSync(heardFile(member), String(time));
    const asks = listGone(recall(member), surroundings).length > 0;
    const fates = asks ? await askFates(member) : { lost: [], fencings: [] };
    // Recalled anew, since a monitor and the watcher's own look may both be here.
    const { memory, events } = findIncidents(recall(member), surroundings, fates, time);
    writeFileSync(memoryFile(member), JSON.stringify(memory));
    for (const event of events) noteEvent(member, event);
  } catch (error) {
    complain(member, error);
  }
}

/** `observed` is from before the promotion that has just ended the vacancy. */
export function noteVacancy(member: Member, observed: Observed): void {
  try {
    const event = describeVacancy(observed, Number(readIfThere(heardFile(member))) || undefined, Date.now());
    if (event) noteEvent(member, event);
  } catch (error) {
    complain(member, error);
  }
}
