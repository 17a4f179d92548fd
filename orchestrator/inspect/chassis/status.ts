import { setTimeout as sleep } from 'node:timers/promises';
import { Deadline } from '../../../agents/lib/system/deadline';
import { messageOf } from '../../../agents/lib/system/errors';
import type { ChassisState } from '../../../schemas/chassis';
import type { Finding, Status } from '../../../schemas/status';
import type { Backend, View } from '../../core/backend';
import { finding } from '../status/decide/finding';
import { addConnections } from './connections';
import { findFrozen, isGone } from './decide/findings';
import type { Chassis, Fleet } from './decide/fleet';
import { countStates, judgeStanding, type Standing, WATCH } from './decide/standing';
import { findOvn, type Ovn, readFleet } from './read';

const ANSWER_LIMIT = 5000;
const WATCH_INTERVAL = 500;

/** Since when this process has seen each chassis behind with the same answer, by its own uptime. */
let behindSince = new Map<string, number>();

export function judgeFleet(fleet: Fleet): Map<Chassis, Standing> {
  const [now, uptime, earlier] = [Date.now(), performance.now(), behindSince];
  behindSince = new Map();
  return new Map(
    fleet.chassis.map((chassis) => {
      const { uuid = '', nbCfg = Infinity } = chassis.report ?? {};
      const since = earlier.get(`${uuid} ${nbCfg}`) ?? uptime;
      if (nbCfg < fleet.nbCfg) behindSince.set(`${uuid} ${nbCfg}`, since);
      return [chassis, judgeStanding(fleet, chassis, now, uptime - since)];
    }),
  );
}

export interface Census {
  states: Map<Chassis, ChassisState>;
  problems: Finding[];
}

export async function takeCensus(ovn: Ovn, fleet: Fleet, standings: Map<Chassis, Standing>): Promise<Census> {
  const among = (standing: Standing): Chassis[] =>
    fleet.chassis.filter((each) => standings.get(each) === standing);
  const frozen = await addConnections(ovn, among('frozen'), among('caught-up'));
  const gone = new Set(frozen.filter(isGone).map(({ name }) => name));
  const states = new Map<Chassis, ChassisState>();
  for (const [chassis, standing] of standings)
    states.set(chassis, gone.has(chassis.name) ? 'gone' : standing === 'doubtful' ? 'behind' : standing);
  return { states, problems: findFrozen(fleet, frozen, ovn.backend.data.spellOptions(ovn.seen, ovn.sb)) };
}

async function watchFleet(ovn: Ovn): Promise<Census> {
  // Others may become doubtful meanwhile, and are left to the next look.
  let end: Deadline | undefined;
  for (;;) {
    const isLast = end?.passed;
    const fleet = await readFleet(ovn);
    const standings = judgeFleet(fleet);
    if (isLast || ![...standings.values()].includes('doubtful')) return takeCensus(ovn, fleet, standings);
    end ??= Deadline.after(WATCH);
    await sleep(WATCH_INTERVAL);
  }
}

/** Adds the chassis to a status. It only reads, so it judges by the last request that anyone has made. */
export async function addChassis(backend: Backend, seen: View, status: Status): Promise<Status> {
  const { health, problems, notes } = status;
  if (health === 'no-master') return status;
  try {
    const ovn = findOvn(backend, seen, ANSWER_LIMIT);
    if (!ovn) return status;
    const census = await watchFleet(ovn);
    return {
      ...status,
      health: census.problems.length > 0 ? 'degraded' : health,
      chassis: countStates([...census.states.values()]),
      problems: [...problems, ...census.problems],
    };
  } catch (error) {
    // Any problem may be the cause, and says more.
    if (health !== 'healthy') return status;
    const note = finding('chassis-unchecked', `the chassis could not be read: ${messageOf(error)}`);
    return { ...status, notes: [...notes, note] };
  }
}
