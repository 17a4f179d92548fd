import { parseParameters } from '../../schemas/parameter';
import { messageOf } from '../lib/system/errors';
import { findDaemons, isDaemon } from '../lib/system/daemons';
import type { ActionContext, Agent } from './agent';
import { WATCHER_ACTION, watcherDaemon } from './watcher';
import { Ocf, OcfError } from './exit-codes';

/** Runs one action that needs the agent's code. */
export async function dispatch<Parameters>(
  agent: Agent<Parameters>,
  action: string,
  context: ActionContext,
): Promise<Ocf> {
  const { invocation, log } = context;
  const parsed = parseParameters(agent.parameters, invocation.parameters);
  const valid = (): Parameters => {
    if (parsed.ok) return parsed.value;
    const onlyHere = parsed.errors.every((error) =>
      agent.hostParameters.some((name) => error.startsWith(`${name} `)),
    );
    throw new OcfError(onlyHere ? Ocf.badArguments : Ocf.notConfigured, parsed.errors.join('; '));
  };

  switch (action) {
    case 'validate-all': {
      const parameters = valid();
      if (invocation.checkLevel !== 0) await agent.checkHost(context, parameters);
      return Ocf.success;
    }
    case 'start':
      await agent.checkHost(context, valid());
      await agent.start(context, valid());
      return Ocf.success;
    case 'stop':
      await agent.stop(context, parsed.ok ? parsed.value : undefined);
      return Ocf.success;
    case 'monitor':
      if (parsed.ok) return agent.monitor(context, parsed.value);
      if (findDaemons(invocation.resource).length === 0) return Ocf.notRunning;
      // Not `notConfigured`, with which one node's monitor would stop every instance.
      throw new OcfError(Ocf.genericError, parsed.errors.join('; '));
    case 'notify':
      // Pacemaker discards a notification's result, so a failure is only worth a line in the log.
      if (parsed.ok)
        await agent.notify?.(context, parsed.value).catch((error: unknown) => log.warn(messageOf(error)));
      return Ocf.success;
    case 'promote':
    case 'demote':
    case WATCHER_ACTION: {
      const run = agent[action];
      if (!run || (action === WATCHER_ACTION && !isDaemon(process.pid, watcherDaemon(invocation.resource))))
        break;
      await run(context, valid());
      return Ocf.success;
    }
  }
  throw new OcfError(Ocf.unimplemented, `${agent.name} has no action ${JSON.stringify(action)}`);
}
