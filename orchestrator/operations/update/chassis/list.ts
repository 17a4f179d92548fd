import { Deadline } from '../../../../agents/lib/system/deadline';
import { messageOf } from '../../../../agents/lib/system/errors';
import type { ChassisList, ChassisPlan, ChassisState, ChassisStatus } from '../../../../schemas/chassis';
import type { Finding } from '../../../../schemas/status';
import { formatTime } from '../../../../schemas/time';
import type { UpdateSettings } from '../../../../schemas/update-record';
import { refuseIf } from '../../../core/exit';
import { warn } from '../../../core/terminal/print';
import { findUnfinished } from '../../../core/update/decide/record';
import { type Chassis, type Fleet, isNamed } from '../../../inspect/chassis/decide/fleet';
import type { Standing } from '../../../inspect/chassis/decide/standing';
import { type Ovn, readFleet } from '../../../inspect/chassis/read';
import { judgeFleet, takeCensus } from '../../../inspect/chassis/status';
import { findJump } from '../decide/controller-order';
import { askChassis, awaitAnswers } from './ask';
import { planBatches, USUAL_BATCH } from './decide/batches';
import { chooseOrder, judgeAttended } from './decide/verdict';
import { readScope, spellRelease } from './plan';

// What `baton chassis` shows. It stands beside the update, whose request and batches it makes for other tooling too.

/** In the year 10000. A chassis may write any number. */
const LATEST_TIME = 253_402_300_800_000;

export interface ListOptions {
  /** Names or host names. All the chassis, if there is none. */
  words: string[];
  ask: boolean;
  /** How long to wait for the answers, in milliseconds. */
  timeout: number;
}

function describe(chassis: Chassis, state: ChassisState): ChassisStatus {
  const { name, hostname = null, atLeast, olderThan, report, remote } = chassis;
  const { nbCfg = null, time = 0 } = report ?? {};
  return {
    ...{ name, hostname, atLeast: spellRelease(atLeast), olderThan: spellRelease(olderThan) },
    ...{ caughtUp: state === 'unknown' ? null : state === 'caught-up', state, nbCfg },
    ...{ reported: time > 0 && time < LATEST_TIME ? formatTime(time) : null, remote },
  };
}

const listMissing = ({ chassis }: Fleet, words: string[]): string[] =>
  words.filter((word) => !chassis.some((each) => isNamed(each, [word])));

interface Request {
  /** Absent if none was made, or northd has not passed it on. */
  number?: number;
  /** As they stood before. */
  frozen: Set<string>;
}

/** One that is named may be in the middle of its restart, and is waited for. Otherwise no frozen one is. */
async function makeRequest(ovn: Ovn, { words, timeout }: ListOptions): Promise<Request | undefined> {
  async function readComplete(): Promise<Fleet | undefined> {
    const found = await readFleet(ovn, words.length > 0 ? 'hosts' : 'reports');
    return listMissing(found, words).length === 0 ? found : undefined;
  }
  const fleet = (await Deadline.after(timeout).poll(readComplete, 500)) ?? (await readFleet(ovn));
  const reporting = fleet.chassis.filter(({ report, remote }) => report && !remote);
  if (reporting.length === 0 || fleet.silenced !== undefined) return undefined;
  const standings = judgeFleet(fleet);
  const frozen = new Set(
    reporting.filter((each) => standings.get(each) === 'frozen').map(({ name }) => name),
  );
  const awaited = reporting.filter((each) =>
    words.length > 0 ? isNamed(each, words) : !frozen.has(each.name),
  );
  try {
    const number = await askChassis(ovn);
    const names = awaited.map(({ name }) => name);
    const { passedOn } = await awaitAnswers(ovn, number, names, { end: Deadline.after(timeout) });
    if (passedOn) return { number, frozen };
    warn('northd has not passed the request on, so whether the chassis follow is unknown');
  } catch (error) {
    warn(`cannot ask the chassis, so whether they follow is unknown: ${messageOf(error)}`);
  }
  return { frozen };
}

/** An answer to this request will do, though another client has asked again since. */
function revise(standing: Standing, { name, report }: Chassis, { number, frozen }: Request): Standing {
  if (standing === 'unknown') return standing;
  if (number === undefined) return standing === 'caught-up' ? 'unknown' : standing;
  if ((report?.nbCfg ?? 0) >= number) return 'caught-up';
  return frozen.has(name) ? 'frozen' : standing;
}

export async function listFleet(
  ovn: Ovn,
  options: ListOptions,
): Promise<{ list: ChassisList; problems: Finding[] }> {
  const { words, ask } = options;
  const request = ask ? await makeRequest(ovn, options) : undefined;
  const whole = await readFleet(ovn, 'releases');
  if (whole.silenced !== undefined && whole.chassis.length > 0)
    warn(`no chassis reports, since ${whole.silenced}`);
  const standings = judgeFleet(whole);
  const shown = whole.chassis.filter((each) => words.length === 0 || isNamed(each, words));
  if (request) for (const [each, standing] of standings) standings.set(each, revise(standing, each, request));
  // Any member may have a frozen chassis's connection.
  const isAnyFrozen = shown.some((each) => standings.get(each) === 'frozen');
  const seen = isAnyFrozen ? await ovn.backend.observe(ovn.seen.cluster.resource) : ovn.seen;
  const { states, problems } = await takeCensus({ ...ovn, seen }, { ...whole, chassis: shown }, standings);
  const list = {
    northd: whole.northd ?? null,
    nbCfg: whole.nbCfg,
    asked: request?.number !== undefined,
    chassis: shown.map((each) => describe(each, states.get(each) ?? 'unknown')),
    missing: listMissing(whole, words),
  };
  return { list, problems };
}

/** How the chassis get to the newest release that a central node has installed. */
export async function planFleet(
  ovn: Ovn,
  settings: Pick<UpdateSettings, 'excludeChassis' | 'chassisBatch'>,
): Promise<ChassisPlan> {
  const { cluster } = ovn.seen;
  const { fleet, chassis, hosts } = await readScope(ovn, settings);
  const found = findJump(cluster, findUnfinished(cluster));
  const jump = { ...found, order: chooseOrder(chassis, found) };
  refuseIf(judgeAttended(fleet, chassis, jump));
  const batches = planBatches(hosts, settings.chassisBatch ?? USUAL_BATCH);
  return {
    order: jump.order,
    from: spellRelease(jump.from),
    to: spellRelease(jump.to),
    batches: batches.map((batch) =>
      batch.map(({ hostname, chassis: names }) => ({ hostname, chassis: names })),
    ),
  };
}
