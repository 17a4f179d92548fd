import { arbitrate } from '../../../agents/lib/protocol/arbiter';
import { addClaim, isSameWish } from '../../../agents/lib/protocol/claim-rank';
import { wouldConvert } from '../../../agents/lib/protocol/successor';
import { messageOf } from '../../../agents/lib/system/errors';
import type { ClaimRequest } from '../../../schemas/claims';
import { findMaster, type Observed } from '../../../schemas/observed';
import type { SwitchoverReport } from '../../../schemas/switchover';
import { releaseClaim, reviseClaims } from '../../backends/pacemaker/claims';
import { recordOutcome } from '../../backends/pacemaker/history/record';
import { requireLiveCluster } from '../../backends/pacemaker/live';
import { observe } from '../../backends/pacemaker/observe';
import { requireMember } from '../../core/backend';
import { refuseUnreadableClaims } from '../../core/decide/claims';
import { describeFailure, Halted, Refusal, refuseIf } from '../../core/exit';
import { confirm } from '../../core/terminal/confirm';
import { warn } from '../../core/terminal/print';
import { catchSignals } from '../../core/terminal/signals';
import { describeClaims } from '../../inspect/status/decide/claim-findings';
import { findUser } from '../../nodes/tools';
import { type MoveProgress, type Plan, planSwitchover, type Request } from './decide/plan';
import { followClaim } from './follow';

/** A plain switchover's claim outlives its command by this much, so that the command is the one to time out. */
const GRACE = 30_000;
const WHAT = 'baton switchover';

export interface SwitchoverOptions extends Request {
  release?: string;
  resource?: string;
  timeout: number;
  yes?: boolean;
  say: (sentence: string) => void;
  /** Is given the whole result, of a failure too. */
  report?: (result: SwitchoverReport) => void;
}

type Result = Pick<SwitchoverReport, 'outcome' | 'code' | 'why'>;

const describePlace = ({ to, from = '' }: ClaimRequest): string =>
  to === undefined ? `off ${from}` : `on ${to}`;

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
    holds && `The claim ${wish.name} will hold the master ${describePlace(wish)} until it is released.`,
    overruled !== undefined && `It must wait its turn: ${overruled}.`,
    overruled === undefined && target !== undefined && move,
    !holds &&
      target === undefined &&
      `The master is to be ${describePlace(wish)}, in place of any earlier switchover.`,
    wish.convert === true && conversionWarning(target ?? ''),
  ].filter((line) => line !== false);
}

function conclude(progress: MoveProgress, wish: ClaimRequest, aftermath: string): Result {
  if (progress.kind === 'arrived')
    return { outcome: 'done', code: 'serving', why: `${progress.master} is the master, and takes writes` };
  if (progress.kind === 'overruled' && wish.kind === 'hold')
    return {
      outcome: 'waiting',
      code: progress.code,
      why: `the claim ${wish.name} waits its turn: ${progress.why}`,
    };
  throw new Halted(progress.code, `${progress.why}${aftermath}`);
}

/** Leaves alone a later wish of the same name. */
const withdraw = (resource: string, wish: ClaimRequest): Promise<void> =>
  reviseClaims(resource, ({ claims }) => claims.filter((claim) => !isSameWish(claim, wish))).catch(
    (error: unknown) => warn(`the claim ${wish.name} is left to expire: ${messageOf(error)}`),
  );

async function carryOut(
  resource: string,
  wish: ClaimRequest,
  timeout: number,
  signal: AbortSignal,
): Promise<Result> {
  const holds = wish.kind === 'hold';
  await reviseClaims(resource, (cluster) => {
    // The question may have stood for long.
    requirePlan(cluster, { ...wish, hold: holds ? wish.name : undefined });
    return addClaim(cluster, wish, { by: findUser(), lifetime: holds ? undefined : timeout + GRACE });
  });
  try {
    const progress = await followClaim(resource, wish, { timeout, signal });
    const standing = holds
      ? `The claim stands until baton switchover --release ${wish.name}`
      : 'The switchover is called off; baton status shows where the master is';
    const lost = progress.kind === 'failed' && ['released', 'superseded'].includes(progress.code);
    return conclude(progress, wish, lost ? '' : `. ${standing}`);
  } catch (error) {
    // The claim has been filed, so this is no longer a refusal that changed nothing.
    throw error instanceof Refusal ? new Halted(error.reason.code, error.reason.why) : error;
  } finally {
    if (!holds) await withdraw(resource, wish);
  }
}

async function move(cluster: Observed, options: SwitchoverOptions): Promise<Result> {
  const plan = requirePlan(cluster, options);
  const { wish } = plan;
  const { resource } = cluster;
  const { timeout } = options;
  requireLiveCluster('a switchover');
  if (plan.needless) {
    options.say(`The master is ${describePlace(wish)} already. Nothing was changed.`);
    return conclude(await followClaim(resource, wish, { timeout, signal: catchSignals() }), wish, '');
  }
  for (const line of announce(cluster, plan)) options.say(line);
  await confirm(wish.kind === 'hold' ? 'File that claim?' : 'Switch over?', options);

  const signal = catchSignals();
  const aim =
    wish.kind === 'hold'
      ? `to hold the master ${describePlace(wish)}, as claim ${wish.name}`
      : `to have the master ${describePlace(wish)}`;
  return recordOutcome({ resource, what: WHAT, why: aim }, () => carryOut(resource, wish, timeout, signal));
}

/** If that lets another claim move the master, it waits for that move. */
async function release(cluster: Observed, name: string, options: SwitchoverOptions): Promise<Result> {
  refuseIf(refuseUnreadableClaims(cluster));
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
  options.say(
    `The claim ${name}, by which ${claim.by} wants the master ${describePlace(claim)}, will be released.`,
  );
  if (next) options.say(`The claim ${next.name} will then move the master to ${target ?? ''}.`);
  if (members.some((member) => member.node === target && wouldConvert(member)))
    options.say(conversionWarning(target ?? ''));
  await confirm('Release it?', options);

  const signal = catchSignals();
  return recordOutcome(
    { resource, what: WHAT, why: `to release claim ${name}` },
    async (): Promise<Result> => {
      await releaseClaim(resource, name);
      const released = `the claim ${name} is released`;
      if (!next) return { outcome: 'done', code: 'released', why: released };
      const result = conclude(
        await followClaim(resource, next, { timeout: options.timeout, signal }),
        next,
        `; ${released}`,
      );
      return { outcome: 'done', code: 'released', why: `${released}; ${result.why}` };
    },
  );
}

async function describeResult(before: Observed, result: Result): Promise<SwitchoverReport> {
  const after = (await observe(before.resource).catch(() => undefined))?.cluster;
  return {
    resource: before.resource,
    ...result,
    before: findMaster(before)?.node ?? null,
    master: (after && findMaster(after)?.node) ?? null,
    claims: after ? describeClaims(after) : [],
  };
}

/** Moves the master, holds it, or releases a hold. Throws unless the outcome is `done` or `waiting`. */
export async function switchOver(options: SwitchoverOptions): Promise<Result> {
  const { to, from, release: name, report } = options;
  const { cluster } = await observe(options.resource);
  for (const node of [to, from]) if (node !== undefined) requireMember(cluster, node);
  try {
    const result = await (name === undefined ? move(cluster, options) : release(cluster, name, options));
    report?.(await describeResult(cluster, result));
    return result;
  } catch (error) {
    report?.(await describeResult(cluster, describeFailure(error, 'failed')));
    throw error;
  }
}
