import type { MemberSpec } from '../lib/protocol/spec';
import type { ActionContext, Agent, AgentDescription } from '../ocf/agent';
import { callWatcher } from '../ocf/watcher';
import { Ocf, OcfError } from '../ocf/exit-codes';
import { demote } from './actions/demote';
import type { Member } from './actions/member';
import { monitor } from './actions/monitor';
import { promote } from './actions/promote';
import { start } from './actions/start';
import { stop } from './actions/stop';
import { watch } from './actions/watcher/watcher';
import { openHost, openMember } from './open-member';
import { checkInstalled } from './ports/installed';
import { openStore } from './ports/store';

function checkClone({ invocation: { node, promotedMax, lacksHostTarget } }: ActionContext): void {
  if (lacksHostTarget) {
    throw new OcfError(
      Ocf.notConfigured,
      'in a bundle, the resource needs the meta attribute container-attribute-target=host',
    );
  }
  if (node !== undefined && promotedMax !== 1) {
    throw new OcfError(Ocf.notConfigured, 'the resource must be a promotable clone with promoted-max=1');
  }
}

/** An agent that keeps the databases which `specify` names by the rules of docs/design/rules.md. */
export function memberAgent<Parameters>(
  description: AgentDescription<Parameters>,
  specify: (parameters: Parameters) => MemberSpec,
): Agent<Parameters> {
  const onMember =
    <Result>(act: (member: Member) => Promise<Result>) =>
    async (context: ActionContext, parameters: Parameters): Promise<Result> =>
      act(await openMember(context, specify(parameters)));

  return {
    ...description,
    checkHost: (context, parameters) => checkInstalled(specify(parameters), context.deadline),
    start: (context, parameters) => {
      checkClone(context);
      return onMember(start)(context, parameters);
    },
    stop: (context, parameters) =>
      stop(openHost(context), parameters === undefined ? undefined : specify(parameters), (deadline) =>
        openStore(context.invocation, deadline),
      ),
    monitor: onMember(monitor),
    promote: onMember(promote),
    demote: onMember(demote),
    // A notification's lists are fixed before the transition runs, so it is only a cue to look.
    notify: (context) => callWatcher(context, 'wake'),
    background: onMember(watch),
  };
}
