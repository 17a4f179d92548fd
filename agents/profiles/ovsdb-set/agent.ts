import type { OvsdbSetParameters } from '../../../schemas/ovsdb-set-parameters';
import { memberAgent } from '../../member/member-agent';
import { openMember } from '../../member/open-member';
import type { MemberSpec } from '../../lib/protocol/spec';
import type { ActionContext, Agent } from '../../ocf/agent';
import { readInvocation } from '../../ocf/invocation';
import { checkSet } from './check-host';
import { OVSDB_SET } from './description';
import { specifySet } from './spec';
import { findOutdated, noteParameters } from './started-with';
import { stopBackup } from './stop-backup';

const specify = (parameters: OvsdbSetParameters): MemberSpec =>
  specifySet(parameters, readInvocation(process.env).resource);

const member = memberAgent(OVSDB_SET, specify);

async function checkHost(context: ActionContext, parameters: OvsdbSetParameters): Promise<void> {
  checkSet(specify(parameters));
  await member.checkHost(context, parameters);
}

async function start(context: ActionContext, parameters: OvsdbSetParameters): Promise<void> {
  noteParameters(context);
  await member.start(context, parameters);
}

/** A backup restarts by itself. Any other member fails, so that Pacemaker demotes it first. */
async function restartIfOutdated(context: ActionContext, parameters: OvsdbSetParameters): Promise<void> {
  const outdated = findOutdated(context, parameters);
  if (!outdated) return;
  const why = `${outdated.changed} has changed since this member started`;
  await checkHost(context, parameters);
  if (!(await stopBackup(await openMember(context, specify(outdated.started))))) throw new Error(why);
  context.log.info(`restart: ${why}`);
  await start(context, parameters);
}

const asRunning = (context: ActionContext, parameters: OvsdbSetParameters): OvsdbSetParameters =>
  findOutdated(context, parameters)?.started ?? parameters;

export const ovsdbSet: Agent<OvsdbSetParameters> = {
  ...member,
  checkHost,
  start,
  monitor: async (context, parameters) => {
    // A probe changes nothing: the resource may be unmanaged.
    if (!context.invocation.isProbe) await restartIfOutdated(context, parameters);
    return member.monitor(context, asRunning(context, parameters));
  },
  promote: async (context, parameters) => {
    await restartIfOutdated(context, parameters);
    await member.promote?.(context, parameters);
  },
  demote: async (context, parameters) => member.demote?.(context, asRunning(context, parameters)),
  // A watcher would answer the monitors that have to notice the change.
  background: async (context, parameters) => {
    if (!findOutdated(context, parameters)) await member.background?.(context, parameters);
  },
};
