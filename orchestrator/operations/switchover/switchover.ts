import { arbitrate } from '../../../agents/lib/protocol/arbiter';
import { addClaim, isSameClaim } from '../../../agents/lib/protocol/claim-rank';
import { wouldConvert } from '../../../agents/lib/protocol/successor';
import { messageOf } from '../../../agents/lib/system/errors';
import type { ClaimRequest } from '../../../schemas/claims';
import { findMaster, type Observed } from '../../../schemas/observed';
import type { PauseEstimate } from '../../../schemas/pause';
import type { SwitchoverReport } from '../../../schemas/switchover';
import { releaseClaim, reviseClaims } from '../../backends/pacemaker/claims';
import { recordOutcome } from '../../backends/pacemaker/history/record';
import { requireLiveCluster } from '../../backends/pacemaker/live';
import { observe } from '../../backends/pacemaker/observe';
import { awaitHandOvers, readSite } from '../../backends/pacemaker/site';
import { requireMember } from '../../core/backend';
import { refuseUnreadableClaims } from '../../core/decide/claims';
import { estimatePause } from '../../core/decide/pause';
import { describeFailure, Halted, Refusal, refuseIf, unlessRefused } from '../../core/exit';
import type { Limits } from '../../core/operation';
import { confirm } from '../../core/terminal/confirm';
import { formatEstimate, formatHandOver } from '../../core/terminal/pause';
import { chooseSay, print, printJson, warn } from '../../core/terminal/print';
import { catchSignals } from '../../core/terminal/signals';
import { describeClaims } from '../../inspect/status/decide/claim-findings';
import { findUser } from '../../nodes/tools';
import { type Plan, planSwitchover, type Request } from './decide/plan';
import { followClaim, type Result } from './follow';

/** A plain switchover's claim outlives its command by this much, so that the command is the one to time out. */
const GRACE = 30_000;
const WHAT = 'baton switchover';

export interface SwitchoverOptions extends Request {
  release?: string;
  resource?: string;
  timeout: number;
  yes?: boolean;
  json?: boolean;
}

/** Says what a move is expected to cost, and keeps that for the report. */
type Forecast = (converts: boolean) => Promise<void>;

const describePlace = ({ to, from = '' }: ClaimRequest): string =>
  to === undefined ? `off ${from}` : `on ${to}`;

const conversionWarning = (node: string): string =>
  `Promoting ${node} CONVERTS the databases to its installed schemas; baton schema diff there shows the change.`;

function announce(cluster: Observed, { wanted, target, overruled }: Plan): string[] {
  const master = findMaster(cluster)?.node;
  const move = `The master will move ${master === undefined ? '' : `from ${master} `}to ${target ?? ''}. Clients are cut off meanwhile, and reconnect.`;
  const holds = wanted.kind === 'hold';
  return [
    holds && `The claim ${wanted.name} will hold the master ${describePlace(wanted)} until it is released.`,
    overruled !== undefined && `It must wait its turn: ${overruled}.`,
    overruled === undefined && target !== undefined && move,
    !holds &&
      target === undefined &&
      `The master is to be ${describePlace(wanted)}, in place of any earlier switchover.`,
    wanted.convert === true && conversionWarning(target ?? ''),
  ].filter((line) => line !== false);
}

/** Leaves alone a later claim of the same name. */
const withdraw = (resource: string, wanted: ClaimRequest): Promise<void> =>
  reviseClaims(resource, ({ claims }) => claims.filter((claim) => !isSameClaim(claim, wanted))).catch(
    (error: unknown) => warn(`the claim ${wanted.name} is left to expire: ${messageOf(error)}`),
  );

async function carryOut(resource: string, wanted: ClaimRequest, limits: Limits): Promise<Result> {
  const holds = wanted.kind === 'hold';
  const lifetime = holds ? undefined : limits.timeout + GRACE;
  await reviseClaims(resource, (cluster) => {
    // The question may have stood for long.
    unlessRefused(planSwitchover(cluster, { ...wanted, hold: holds ? wanted.name : undefined }));
    return addClaim(cluster, wanted, { by: findUser(), lifetime });
  });
  const standing = holds
    ? `The claim stands until baton switchover --release ${wanted.name}`
    : 'The switchover is called off; baton status shows where the master is';
  try {
    const aftermath = (code: string): string =>
      code === 'released' || code === 'superseded' ? '' : `. ${standing}`;
    return await followClaim(resource, wanted, limits, aftermath);
  } catch (error) {
    // The claim has been filed, so this is no longer a refusal that changed nothing.
    throw error instanceof Refusal ? new Halted(error.reason.code, error.reason.why) : error;
  } finally {
    if (!holds) await withdraw(resource, wanted);
  }
}

async function move(cluster: Observed, options: SwitchoverOptions, forecast: Forecast): Promise<Result> {
  const plan = unlessRefused(planSwitchover(cluster, options));
  const { wanted } = plan;
  const { resource } = cluster;
  const { timeout } = options;
  const say = chooseSay(options.json);
  requireLiveCluster('a switchover');
  if (plan.needless) {
    say(`The master is ${describePlace(wanted)} already. Nothing was changed.`);
    return followClaim(resource, wanted, { timeout, signal: catchSignals() }, () => '');
  }
  for (const line of announce(cluster, plan)) say(line);
  if (plan.target !== undefined && plan.overruled === undefined) await forecast(wanted.convert === true);
  await confirm(wanted.kind === 'hold' ? 'File that claim?' : 'Switch over?', options);

  const limits = { timeout, signal: catchSignals() };
  const aim =
    wanted.kind === 'hold'
      ? `to hold the master ${describePlace(wanted)}, as claim ${wanted.name}`
      : `to have the master ${describePlace(wanted)}`;
  return recordOutcome({ resource, what: WHAT, why: aim }, () => carryOut(resource, wanted, limits));
}

/** If that lets another claim move the master, it waits for that move. */
async function release(
  cluster: Observed,
  name: string,
  options: SwitchoverOptions,
  forecast: Forecast,
): Promise<Result> {
  refuseIf(refuseUnreadableClaims(cluster));
  const { resource, claims, members } = cluster;
  const claim = claims.find((each) => each.name === name);
  if (!claim) {
    const others = claims.length > 0 ? ` (only ${claims.map((each) => each.name).join(', ')})` : '';
    const why = `there is no claim ${name}${others}; nothing was changed`;
    return { outcome: 'done', code: 'no-such-claim', why };
  }
  requireLiveCluster('a release');
  const { verdicts, target } = arbitrate({ ...cluster, claims: claims.filter((each) => each !== claim) });
  const next = verdicts.find(({ state }) => state === 'moving')?.claim;
  const say = chooseSay(options.json);
  say(`The claim ${name}, by which ${claim.by} wants the master ${describePlace(claim)}, will be released.`);
  if (next) say(`The claim ${next.name} will then move the master to ${target ?? ''}.`);
  const converts = members.some((member) => member.node === target && wouldConvert(member));
  if (converts) say(conversionWarning(target ?? ''));
  if (next) await forecast(converts);
  await confirm('Release it?', options);

  const limits = { timeout: options.timeout, signal: catchSignals() };
  return recordOutcome<Result>({ resource, what: WHAT, why: `to release claim ${name}` }, async () => {
    await releaseClaim(resource, name);
    const released = `the claim ${name} is released`;
    const moved = next && (await followClaim(resource, next, limits, () => `; ${released}`));
    return { outcome: 'done', code: 'released', why: moved ? `${released}; ${moved.why}` : released };
  });
}

async function describeResult(
  before: Observed,
  result: Result,
  pause: PauseEstimate | null,
): Promise<SwitchoverReport> {
  const after = (await observe(before.resource).catch(() => undefined))?.cluster;
  return {
    resource: before.resource,
    ...result,
    before: findMaster(before)?.node ?? null,
    master: (after && findMaster(after)?.node) ?? null,
    claims: after ? describeClaims(after) : [],
    pause,
    handOvers: after && result.outcome === 'done' ? await awaitHandOvers(before, after) : [],
  };
}

/** Moves the master, holds it, or releases a hold. Throws unless the outcome is `done` or `waiting`. */
export async function switchOver(options: SwitchoverOptions): Promise<Result> {
  const { to, from, release: name, json } = options;
  const seen = await observe(options.resource);
  const { cluster } = seen;
  for (const node of [to, from]) if (node !== undefined) requireMember(cluster, node);
  let pause: PauseEstimate | null = null;
  const forecast: Forecast = async (converts) => {
    pause = estimatePause(await readSite(seen), converts ? 'unrehearsed' : 'none');
    if (pause) chooseSay(json)(`Write pause: ${formatEstimate(pause)}`);
  };
  try {
    const result = await (name === undefined
      ? move(cluster, options, forecast)
      : release(cluster, name, options, forecast));
    const report = await describeResult(cluster, result, pause);
    if (json) printJson(report);
    else
      print(`${result.why.replace(/^the(?= claim|re )/, 'The')}.`, ...report.handOvers.map(formatHandOver));
    return result;
  } catch (error) {
    if (json) printJson(await describeResult(cluster, describeFailure(error, 'failed'), pause));
    throw error;
  }
}
