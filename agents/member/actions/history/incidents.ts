import { readRecord, valueOf } from '../../../../schemas/record';
import type { Observed } from '../../../lib/protocol/observed';
import { messageOf } from '../../../lib/system/errors';
import { runFile } from '../../../lib/system/run-folder';
import { describeNoMaster, findIncidents, listGone, Memory, NOTHING_SEEN } from '../../rules/incidents';
import { findMaster } from '../../rules/peers';
import type { Member } from '../member';
import type { Observation } from '../observe/cluster';
import { noteEvent } from './events';

// The history is worth no failure and no wait, so nothing here throws.

const PATIENCE_MILLISECONDS = 2000;

const memoryFile = (member: Member): string => runFile(member, 'witnessed');
const heardFile = (member: Member): string => runFile(member, 'master-heard');

const complain = ({ log }: Member, error: unknown): void =>
  log.warn(`the history may lack an event: ${messageOf(error)}`);

const readMemory = (member: Member): Memory =>
  valueOf(readRecord(Memory, member.files.read(memoryFile(member)))) ?? NOTHING_SEEN;

/** It may be this member, which then asks no one. */
const hearsMaster = ({ asked, cluster }: Observation): boolean =>
  !asked || findMaster({ ...cluster, databases: [] }) !== undefined;

/** Notes what has become of the other members since the watcher's last observation. This one was begun at `time`. */
export async function noteIncidents(member: Member, observation: Observation, time: number): Promise<void> {
  const { cluster } = observation;
  try {
    if (hearsMaster(observation)) member.files.write(heardFile(member), String(time));
    const asks = listGone(readMemory(member), cluster).length > 0;
    const departures = asks
      ? await member.store.readDepartures(member.deadline.within(PATIENCE_MILLISECONDS))
      : { lost: [], fencings: [] };
    // Recalled anew, since a monitor and the watcher's own look may both be here.
    const { memory, events } = findIncidents(readMemory(member), cluster, departures, time);
    member.files.write(memoryFile(member), JSON.stringify(memory));
    for (const event of events) noteEvent(member, event);
  } catch (error) {
    complain(member, error);
  }
}

/** `observed` is from before the promotion that ended the time with no master at `time`. */
export function noteNoMaster(member: Member, observed: Observed, time: number): void {
  try {
    const event = describeNoMaster(observed, Number(member.files.read(heardFile(member))) || undefined, time);
    if (event) noteEvent(member, event);
  } catch (error) {
    complain(member, error);
  }
}
