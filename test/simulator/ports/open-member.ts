import { Deadline } from '../../../agents/lib/system/deadline';
import type { Log } from '../../../agents/lib/system/log';
import type { Member } from '../../../agents/member/actions/member';
import type { Clock, Processes } from '../../../agents/member/ports/ports';
import type { ActionContext } from '../../../agents/ocf/agent';
import { describeFailure } from '../../../agents/ocf/ending';
import { readInvocation } from '../../../agents/ocf/invocation';
import { WATCHER_ACTION } from '../../../agents/ocf/watcher';
import { askWatcher, startWatcher } from '../launcher';
import { findDaemon, listDaemons, Process } from '../model/process';
import { schemaOf } from '../model/releases';
import { EPOCH, RESOURCE } from '../model/world';
import { type Call, call } from './calls';
import { openFiles } from './files';
import { openNetwork, openProxies, openServers } from './servers';
import { openStore } from './store';

const INVOCATION = readInvocation({ OCF_RESOURCE_INSTANCE: RESOURCE, OCF_RESKEY_crm_feature_set: '3.16.2' });
const ABORTED = new Error('aborted');
const VERSIONS = Promise.resolve({});

/** An action ends this long before Pacemaker would kill it. */
const MARGIN_MILLISECONDS = 2000;

function openClock(process: Process): Clock {
  const { scheduler } = process.world;
  const clock: Clock = {
    now: () => EPOCH + scheduler.now,
    uptime: () => scheduler.now,
    after: (milliseconds) => Deadline.after(milliseconds, clock),
    sleep: (milliseconds, signal) =>
      new Promise((resolve, reject) => {
        process.after(milliseconds, resolve);
        if (signal?.aborted) reject(ABORTED);
        else if (signal) signal.onabort = () => process.after(0, () => reject(ABORTED));
      }),
  };
  return clock;
}

function openProcesses(process: Process, context: ActionContext, clock: Clock): Processes {
  const { world, node } = process;
  const run = <Result>(name: string, options: Call<Result>) =>
    call(process, { name, changes: true, Failure: Error }, options);
  const list = (name?: string) =>
    listDaemons(node, name).flatMap((each) => (each === process ? [] : each.pid));
  const end = (name: string, pids: number[]) =>
    run(name, {
      takes: pids.length > 0 ? world.dice.between(1, 10) : 0,
      act() {
        for (const each of node.processes) if (pids.includes(each.pid)) each.kill();
      },
    });

  return {
    takeLock: (deadline) =>
      call(
        process,
        // No lock that flock has taken is ever lost to its caller.
        { name: 'processes.takeLock' },
        {
          takes: 1,
          deadline,
          isReady: () => node.lock === undefined,
          act() {
            node.lock = process;
            return () => {
              if (node.lock === process) node.lock = undefined;
            };
          },
        },
      ),
    find: (name) => findDaemon(node, name)?.pid,
    list,
    isDaemon: (pid, name) => findDaemon(node, name)?.pid === pid,
    ticksOf: (pid) =>
      [...node.servers.values()].some((each) => each.pid === pid && each.frozen) ? 0 : world.pids++,
    end: (pids) => end('processes.end', pids),
    startCompanion: (name, { pidfile }, deadline) =>
      run('processes.startCompanion', {
        takes: world.dice.between(5, 30),
        deadline,
        act() {
          node.memory.create(pidfile, world.now).states.push(String(new Process(world, node, name).pid));
          for (const server of node.servers.values()) world.ledger.checkServing(server);
        },
      }),
    holdSocket(path, onClose, onOpen) {
      const database = world.spec.databases.find(({ controlSocket }) => controlSocket === path);
      const daemon = findDaemon(node, database?.key ?? 'companion');
      daemon?.onExit.push(() => process.after(1, () => onClose(true)));
      process.after(0, () => (daemon ? onOpen() : onClose(false)));
    },
    dropKeys: () => undefined,
    async callWatcher(request) {
      await call(process, { name: 'processes.callWatcher', changes: true }, { act: () => undefined });
      const answer = await new Promise((resolve) =>
        askWatcher(node, request, (text) => process.after(0, () => resolve(text))),
      );
      if (answer === undefined) startWatcher(world, node);
    },
    killWatcher: () => end('processes.killWatcher', list(WATCHER_ACTION)),
    serveRequests(handle) {
      node.watcher = { process, handle };
      return Promise.resolve({
        isInCharge: () => node.watcher?.process === process,
        drain: () => clock.sleep(20_000),
      });
    },
    async runInWatcher(_, { timeoutMilliseconds, answer }, act) {
      let isOver = false;
      const finish = async (text: string) => {
        if (isOver) return;
        isOver = true;
        await answer(text);
      };
      world.scheduler.after(timeoutMilliseconds - MARGIN_MILLISECONDS / 2, () => isOver || process.kill());
      try {
        const deadline = clock.after(timeoutMilliseconds - MARGIN_MILLISECONDS);
        await finish((await act({ ...context, deadline }, () => finish('0'))) ? '0' : '');
      } catch (error) {
        const { exit, reason } = describeFailure(error);
        await finish(`${exit} ${reason}`);
        process.kill();
      }
    },
  };
}

/** What the actions of `process` work with, as from agents/member/open-member.ts. */
export function openMember(process: Process, timeoutMilliseconds: number, isProbe: boolean): Member {
  const { world, node } = process;
  const clock = openClock(process);
  const tell = (text: string) => {
    if (!process.alive) return;
    // A step's line begins with its kind.
    const [step] = /^[a-z-]+(?=: )/.exec(text) ?? [];
    if (step) world.seen.add(step);
    world.tell(node, `| ${text}`);
  };
  const log: Log = { debug: tell, info: tell, warn: tell, error: tell };
  const context = {
    invocation: {
      ...INVOCATION,
      node: node.name,
      isProbe,
      // As much shorter as the timeout is.
      intervalMilliseconds: 2000,
      expectsPromoted: node.role === 'promoted',
    },
    deadline: clock.after(timeoutMilliseconds - MARGIN_MILLISECONDS),
    log,
  };
  return {
    ...context,
    ...openFiles(process),
    spec: world.spec,
    clock,
    processes: openProcesses(process, context, clock),
    servers: openServers(process),
    network: openNetwork(process),
    proxies: openProxies(process),
    store: openStore(process),
    installed: {
      readSchema: () => node.installed,
      identifySchema: ({ key }) => schemaOf(node.installed, key),
      readVersions: () => VERSIONS,
    },
    randomHex: () => (++world.pids).toString(16),
  };
}
