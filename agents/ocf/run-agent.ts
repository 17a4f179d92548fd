import type { Agent } from './agent';
import { WATCHER_ACTION } from './watcher';
import { dispatch } from './dispatch';
import { describeFailure, limitTime, logFailure } from './ending';
import { readInvocation } from './invocation';
import { openLog, writeToStderr } from '../lib/system/log';
import { formatMetaData } from './meta-data';

/** An agent's whole process: it always exits by itself, inside the timeout, and with a reason if it failed. */
export function runAgent<Parameters>(agent: Agent<Parameters>): void {
  const action = process.argv[2] ?? '';
  if (action === 'meta-data') {
    process.stdout.write(formatMetaData(agent));
    return;
  }

  const invocation = readInvocation(process.env);
  const log = openLog(`${agent.name}(${invocation.resource})[${process.pid}]`, process.env);
  const fail = (error: unknown): never => {
    const failure = describeFailure(error);
    // First, since the log's disk may hang.
    writeToStderr(`${process.env.OCF_EXIT_REASON_PREFIX || 'ocf-exit-reason:'}${failure.reason}`);
    logFailure(log, action, failure);
    process.exit(failure.exit);
  };
  process.on('uncaughtException', fail);

  const { deadline, overrun } = limitTime(action, invocation.timeoutMilliseconds, process.uptime() * 1000);
  if (action !== WATCHER_ACTION) overrun().catch(fail);

  dispatch(agent, action, { invocation, deadline, log }).then((exit) => process.exit(exit), fail);
}
