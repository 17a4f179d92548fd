import { messageOf } from '../../../agents/lib/system/errors';
import { arbitrate } from '../../../agents/lib/protocol/arbiter';
import { addClaim, isSameWish } from '../../../agents/lib/protocol/claim-rank';
import { wouldConvert } from '../../../agents/lib/protocol/successor';
import type { Wish } from '../../../schemas/claims';
import { findMaster, type Observed } from '../../../schemas/observed';
import { requireLiveCluster } from '../../backends/pacemaker/live';
import { refuseUnreadableClaims } from '../../core/decide/claims';
import { type Course, type Plan, planSwitchover, type Request } from './decide/plan';
import { Refusal } from '../../core/exit';
import { findUser, recordOutcome } from '../../backends/pacemaker/history/record';
import { confirm } from '../../core/terminal/confirm';
import { warn } from '../../core/terminal/print';
import { catchSignals } from '../../core/terminal/signals';
import { releaseClaim, reviseClaims } from '../../backends/pacemaker/claims';
import { followWish } from './follow';

/** A plain switchover's claim outlives its command by this much, so that the command is the one to time out. */
const GRACE = 30_000;
const WHAT = 'baton switchover';

export interface Manner {
  timeout: number;
  yes?: boolean;
  say: (sentence: string) => void;
}

export interface Ending {
  outcome: 'done' | 'waiting';
  code: string;
  why: string;
}

/** The claim was filed, and the master is not where it asks. `code` is stable, for scripts. */
export class Unreached extends Error {
  constructor(
    readonly code: string,
    why: string,
  ) {
    super(why);
  }
}

const describeWish = ({ to, from = '' }: Wish): string => (to === undefined ? `off ${from}` : `on ${to}`);

const conversionWarning = (node: string): string =>
  `Promoting ${node} CONVERTS the databases to its installed schemas; baton schema diff there shows the change.`;

function requirePlan(cluster: Observed, request: Request): Plan {
  const plan = planSwitchover(cluster, request);
  if (plan.kind === 'refuse') throw new Refusal(plan);
  return plan;
}

function announce(cluster: Observed, { wish, target, overruled }: Plan): string[] {
  const master = findMaster(cluster)?.node;
  const move = `The master will move ${master === undefined ? '' : `from ${master} `}to ${target ?? ''}. Clients are cut off meanwhile, and reconnect.`;
  const holds = wish.kind === 'hold';
  return [
    holds && `The claim ${wish.name} will hold the master ${describeWish(wish)} until it is released.`,
    overruled !== undefined && `It must wait its turn: ${overruled}.`,
    overruled === undefined && target !== undefined && move,
    !holds &&
      target === undefined &&
      `The master is to be ${describeWish(wish)}, in place of any earlier switchover.`,
    wish.convert === true && conversionWarning(target ?? ''),
  ].filter((line) => line !== false);
}

function conclude(course: Course, wish: Wish, aftermath: string): Ending {
  if (course.kind === 'arrived')
    return { outcome: 'done', code: 'serving', why: `${course.master} is the master, and takes writes` };
  if (course.kind === 'overruled' && wish.kind === 'hold')
    return {
      outcome: 'waiting',
      code: course.code,
      why: `the claim ${wish.name} waits its turn: ${course.why}`,
    };
  throw new Unreached(course.code, `${course.why}${aftermath}`);
}

/** Leaves alone a later wish of the same name. */
const withdraw = (resource: string, wish: Wish): Promise<void> =>
  reviseClaims(resource, ({ claims }) => claims.filter((claim) => !isSameWish(claim, wish))).catch(
    (error: unknown) => warn(`the claim ${wish.name} is left to expire: ${messageOf(error)}`),
  );

async function carryOut(resource: string, wish: Wish, timeout: number, signal: AbortSignal): Promise<Ending> {
  const holds = wish.kind === 'hold';
  await reviseClaims(resource, (cluster) => {
    // The question may have stood for long.
    requirePlan(cluster, { ...wish, hold: holds ? wish.name : undefined });
    return addClaim(cluster, wish, { by: findUser(), lifetime: holds ? undefined : timeout + GRACE });
  });
  try {
    const course = await followWish(resource, wish, { timeout, signal });
    const standing = holds
      ? `The claim stands until baton switchover --release ${wish.name}`
      : 'The switchover is called off; baton status shows where the master is';
    const lost = course.kind === 'failed' && ['released', 'superseded'].includes(course.code);
    return conclude(course, wish, lost ? '' : `. ${standing}`);
  } catch (error) {
    // The claim has been filed, so this is no longer a refusal that changed nothing.
    throw error instanceof Refusal ? new Unreached(error.reason.code, error.reason.why) : error;
  } finally {
    if (!holds) await withdraw(resource, wish);
  }
}

async function recorded(resource: string, why: string, act: () => Promise<Ending>): Promise<Ending> {
  let ending!: Ending;
  await recordOutcome({ resource, what: WHAT, why }, async () => (ending = await act()).why);
  return ending;
}

export async function switchOver(cluster: Observed, request: Request, manner: Manner): Promise<Ending> {
  const plan = requirePlan(cluster, request);
  const { wish } = plan;
  const { resource } = cluster;
  const { timeout } = manner;
  requireLiveCluster('a switchover');
  if (plan.needless) {
    manner.say(`The master is ${describeWish(wish)} already. Nothing was changed.`);
    return conclude(await followWish(resource, wish, { timeout, signal: catchSignals() }), wish, '');
  }
  for (const line of announce(cluster, plan)) manner.say(line);
  await confirm(wish.kind === 'hold' ? 'File that claim?' : 'Switch over?', manner);

  const signal = catchSignals();
  const aim =
    wish.kind === 'hold'
      ? `to hold the master ${describeWish(wish)}, as claim ${wish.name}`
      : `to have the master ${describeWish(wish)}`;
  return recorded(resource, aim, () => carryOut(resource, wish, timeout, signal));
}

/** If that lets another claim move the master, it waits for that move. */
export async function release(cluster: Observed, name: string, manner: Manner): Promise<Ending> {
  const refused = refuseUnreadableClaims(cluster);
  if (refused) throw new Refusal(refused);
  const { resource, claims, members } = cluster;
  const claim = claims.find((each) => each.name === name);
  if (!claim) {
    const others = claims.length > 0 ? ` (only ${claims.map((each) => each.name).join(', ')})` : '';
    return {
      outcome: 'done',
      code: 'no-such-claim',
      why: `there is no claim ${name}${others}; nothing was changed`,
    };
  }
  requireLiveCluster('a release');
  const { verdicts, target } = arbitrate({ ...cluster, claims: claims.filter((each) => each !== claim) });
  const next = verdicts.find(({ state }) => state === 'moving')?.claim;
  manner.say(
    `The claim ${name}, by which ${claim.by} wants the master ${describeWish(claim)}, will be released.`,
  );
  if (next) manner.say(`The claim ${next.name} will then move the master to ${target ?? ''}.`);
  if (members.some((member) => member.node === target && wouldConvert(member)))
    manner.say(conversionWarning(target ?? ''));
  await confirm('Release it?', manner);

  const signal = catchSignals();
  return recorded(resource, `to release claim ${name}`, async () => {
    await releaseClaim(resource, name);
    const released = `the claim ${name} is released`;
    if (!next) return { outcome: 'done', code: 'released', why: released };
    const ending = conclude(
      await followWish(resource, next, { timeout: manner.timeout, signal }),
      next,
      `; ${released}`,
    );
    return { outcome: 'done', code: 'released', why: `${released}; ${ending.why}` };
  });
}
