import PIN_SCRIPT from '../../../../playbooks/roles/chassis_pin/files/pin.sh?raw';
import type { ChassisHost } from '../../../../schemas/chassis';
import type { Problem } from '../../../../schemas/member-report';
import { type Answers, splitAnswers } from '../../../core/decide/answers';
import { readSeries, type Series, spell } from '../../../core/decide/ovn-releases';
import { joinWords } from '../../../core/decide/shell-words';
import { haltIfAborted } from '../../../core/operation';
import { isHostname, listSome, showText } from '../../../inspect/chassis/decide/names';
import type { Nodes } from '../../../nodes/nodes';
import { EXCLUDE, type Look } from './decide/verdict';

// What Baton itself does on a chassis's host. Nothing that a chassis has written goes there but the host name, to ssh.

export const LOGINS_AT_ONCE = 16;
/** How pin.sh exits if an older ovn-controller runs. */
const TOO_OLD = 3;

export type PinAction = 'look' | 'pin' | 'unpin' | 'restore';

export type Visit = ChassisHost & ({ answers: Answers } | { error: string; isTooOld: boolean });

export async function visit(
  nodes: Nodes,
  host: ChassisHost,
  action: PinAction,
  release?: Series,
): Promise<Visit> {
  const { hostname, chassis } = host;
  if (!isHostname(hostname)) return { hostname, chassis, error: 'that is no host name', isTooOld: false };
  const words = ['sh', '-c', PIN_SCRIPT, 'baton', action, ...(release === undefined ? [] : [spell(release)])];
  const answer = await nodes.ask(hostname, joinWords(words));
  if ('said' in answer) return { hostname, chassis, answers: splitAnswers(answer.said) };
  return { hostname, chassis, error: answer.error, isTooOld: answer.exitCode === TOO_OLD };
}

/** Each visit is judged at once, and only what `judge` gives is kept. */
export async function visitAll<T>(
  hosts: ChassisHost[],
  begin: (host: ChassisHost) => Promise<Visit>,
  judge: (visit: Visit) => T[],
  signal?: AbortSignal,
): Promise<T[]> {
  const [waiting, found] = [hosts.values(), [] as T[]];
  async function work(): Promise<void> {
    for (const host of waiting) {
      if (signal?.aborted) return;
      found.push(...judge(await begin(host)));
    }
  }
  await Promise.all(Array.from({ length: LOGINS_AT_ONCE }, work));
  haltIfAborted(signal);
  return found;
}

/** For `visitAll`: the failure in words, if it failed. */
export const describeFailed = (each: Visit): string[] =>
  'error' in each ? [`${showText(each.hostname)}: ${each.error.slice(0, 200)}`] : [];

export const listFailed = (failures: string[]): string => listSome(failures.toSorted(), String, '; ');

const isTrue = (value: string): boolean => value.toLowerCase() === 'true';

/** Any chassis can claim any host's name. A host whose Open vSwitch is out of reach cannot deny it. */
function isStranger(each: Visit): boolean {
  const ids = 'answers' in each ? each.answers('id') : [];
  return ids.length > 0 && !each.chassis.every((name) => ids.includes(name));
}

/** By host name, for the hosts that answer and are the ones meant. */
export async function lookAt(nodes: Nodes, hosts: ChassisHost[]): Promise<Map<string, Look>> {
  function read(each: Visit): [string, Look][] {
    if ('error' in each || isStranger(each)) return [];
    const settings = each.answers('pinned');
    const pinned = settings.length > 0 ? settings.every(isTrue) : undefined;
    return [[each.hostname, { pinned, release: readSeries(each.answers('version')[0]) }]];
  }
  return new Map(await visitAll(hosts, (host) => visit(nodes, host, 'look'), read));
}

/** `problem` forbids running a command on them. `pinned` if any has a pin, or a setting of Baton's. */
export interface Logins {
  problem?: Problem;
  pinned: boolean;
}

/** Logs in to each host in just the way that the command would. */
export async function checkLogins(nodes: Nodes, hosts: ChassisHost[]): Promise<Logins> {
  let pinned = false;
  function keepWrong(each: Visit): Visit[] {
    if ('error' in each || isStranger(each)) return [each];
    pinned ||= each.answers('saved').length > 0 || each.answers('pinned').some(isTrue);
    return [];
  }
  const wrong = await visitAll(hosts, (host) => visit(nodes, host, 'look'), keepWrong);
  const failures = wrong.flatMap(describeFailed);
  if (failures.length > 0) {
    const need = `ssh${nodes.login.sudo ? ' and sudo' : ''} must work on the host of every chassis with no prompt`;
    return { pinned, problem: { code: 'no-login', why: `${need}, and ${EXCLUDE}; ${listFailed(failures)}` } };
  }
  if (wrong.length === 0) return { pinned };
  const claims = listSome(wrong, ({ hostname, chassis }) => `${hostname} (${listSome(chassis, showText)})`);
  const why = `these hosts do not run every chassis that names them: ${claims}; ${EXCLUDE}`;
  return { pinned, problem: { code: 'chassis-hostname', why } };
}
