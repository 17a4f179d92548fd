import { Deadline } from '../../lib/system/deadline';
import { type Member, seizeLock } from '../../member/actions/member';
import { openMember } from '../../member/open-member';
import { killWatcher } from '../../ocf/watcher';
import { readInvocation } from '../../ocf/invocation';
import { openLog } from '../../lib/system/log';
import { specifyOvn } from '../../profiles/ovndb-servers/spec';
import { type NodeAnswer, type NodeRequest, STEP_MILLISECONDS } from '../../../schemas/adoption';
import { reportAttribute, scoreAttribute } from '../../../schemas/names';
import { giveBack } from './give-back';
import { describeCall, inspect } from './inspect';
import { tryPorts } from './ports';
import { standDown } from './stand-down';
import { takeOver } from './take-over';
import { runTool } from '../../lib/system/run-tool';
import type { OvndbParameters } from '../../../schemas/ovndb-parameters';

async function open(request: NodeRequest, parameters: OvndbParameters): Promise<Member> {
  if (process.getuid?.() !== 0) throw new Error('adoption needs root on each node: pass --sudo');
  const deadline = Deadline.after(STEP_MILLISECONDS);
  const name = (await runTool('crm_node', ['--name'], deadline)).trim();
  if (name !== request.node) throw new Error(`ssh to ${request.node} reaches ${name}`);
  const context = {
    invocation: readInvocation(describeCall(request)),
    deadline,
    log: openLog(`baton-adopt(${request.resource})`, { HA_LOGFACILITY: 'daemon' }),
  };
  return openMember(context, specifyOvn(parameters));
}

/** Each may be cut short anywhere, and taken again. `requireTurn` throws unless the run with that token may still act. */
export async function takeAdoptionStep(
  request: NodeRequest,
  parameters: OvndbParameters,
  requireTurn: (token: string) => Promise<unknown>,
): Promise<Omit<NodeAnswer, 'format'>> {
  const { step, resource } = request;
  const member = await open(request, parameters);
  if (step.kind === 'inspect') return inspect(member, step.provider, request);
  if (step.kind === 'try-ports')
    return { problems: await tryPorts(member.spec, request.node, step.addresses) };

  // Before the lock, which may cost the member its watcher, and again under it: the wait may have been long.
  await requireTurn(step.token);
  await seizeLock(member, member.deadline);
  await requireTurn(step.token);
  await killWatcher(member);
  member.log.info(`adoption: ${step.kind}`);
  if (step.kind === 'take-over') return takeOver(member);
  await (step.kind === 'give-back' ? giveBack : standDown)(member);
  // A master keeps its score, or Pacemaker would demote it.
  const stale = [
    reportAttribute(resource),
    ...(step.kind === 'stand-down' ? [scoreAttribute(resource)] : []),
  ];
  for (const name of stale)
    await runTool('attrd_updater', [`--node=${request.node}`, `--name=${name}`, '--delete'], member.deadline);
  return {};
}
