import { renameSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { toQueryRecord } from '../../agents/lib/cib/cibadmin';
import { messageOf } from '../../agents/lib/system/errors';
import { type Log, openLog } from '../../agents/lib/system/log';
import { HEARTBEAT_MILLISECONDS, HEARTBEAT_VARIABLE, Task } from '../../schemas/controller';
import type { ControllerSettings } from '../../schemas/controller-parameters';
import { locationsKey } from '../../schemas/location';
import { readCib } from '../backends/pacemaker/cib';
import { findResource } from '../backends/pacemaker/resource';
import { ToolError } from '../nodes/tool-call';
import { runTool } from '../nodes/tools';
import { Repeater } from './repeat';
import { runInChild, TASKS } from './tasks';

const WATCH_MILLISECONDS = 3000;
const NO_SUCH_OBJECT = 105;

function startHeartbeat(log: Log): NodeJS.Timeout | undefined {
  const file = process.env[HEARTBEAT_VARIABLE];
  if (!file) return undefined;
  const beat = (): void => {
    try {
      writeFileSync(`${file}.new`, String(uptime()));
      renameSync(`${file}.new`, file);
    } catch (error) {
      log.warn(`cannot write the heartbeat: ${messageOf(error)}`);
    }
  };
  beat();
  return setInterval(beat, HEARTBEAT_MILLISECONDS);
}

/** The record of the locations: empty if there is none, and undefined if Pacemaker does not say. */
function queryLocations(resource: string): Promise<string | undefined> {
  return runTool('cibadmin', toQueryRecord(locationsKey(resource)), { timeout: 10_000 }).catch(
    (error: unknown) => (error instanceof ToolError && error.exitCode === NO_SUCH_OBJECT ? '' : undefined),
  );
}

/** Runs until `signal`. It only schedules, and nothing in this process ever touches a location. */
export async function runController(given: ControllerSettings, signal: AbortSignal): Promise<void> {
  const resource = findResource(await readCib(), given.resource).id;
  const settings = { ...given, resource };
  const log = openLog(`baton-controller(${resource})[${process.pid}]`, process.env);
  const repeaters = Task.options
    .filter((task) => task !== 'forget' || settings.forget_deleted_nodes)
    .map((task) => {
      const period = TASKS[task].period(settings);
      return new Repeater(task, { run: () => runInChild(task, settings, signal), period, log });
    });
  const server =
    settings.metrics_port === 0
      ? undefined
      : await (await import('./metrics')).serveMetrics(settings, repeaters);
  const heartbeat = startHeartbeat(log);
  log.info(`started, with the tasks ${repeaters.map(({ task }) => task).join(', ')}`);
  let known = await queryLocations(resource);
  /** A new location or frequency takes effect at once, however long the tasks meant to sleep. */
  async function watchLocations(): Promise<void> {
    while (await sleep(WATCH_MILLISECONDS, true, { signal }).catch(() => false)) {
      const found = (await queryLocations(resource)) ?? known;
      if (found !== known) for (const repeater of repeaters) repeater.wake();
      known = found;
    }
  }
  await Promise.all([watchLocations(), ...repeaters.map((each) => each.repeat(signal))]);
  clearInterval(heartbeat);
  server?.close().closeAllConnections();
}
