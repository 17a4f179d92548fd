import type { ParameterSet } from '../../schemas/parameter';
import type { Deadline } from '../lib/system/deadline';
import type { Ocf } from './exit-codes';
import type { Invocation } from './invocation';
import type { Log } from '../lib/system/log';

export interface ActionContext {
  invocation: Invocation;
  /** Ends a little before Pacemaker's timeout, after which an exit reason would not be read. */
  deadline: Deadline;
  log: Log;
}

/** An action as meta-data advises it, and as `baton setup` configures it. Times are in seconds. */
export interface ActionAdvice {
  name: 'start' | 'stop' | 'promote' | 'demote' | 'notify' | 'monitor' | 'validate-all' | 'meta-data';
  timeout: number;
  interval?: number;
  role?: 'Promoted' | 'Unpromoted';
}

/** What meta-data and the launcher are made from. */
export interface AgentDescription<Parameters = unknown> {
  name: string;
  summary: string;
  detail: string;
  parameters: ParameterSet<Parameters>;
  /** Parameters that may differ by node. A mistake in one rules out that node, not the whole resource. */
  hostParameters: string[];
  actions: ActionAdvice[];
  /** Such as `post-promote`. The launcher answers all others without starting Node.js. */
  notifications: string[];
}

type Action<Parameters, Result = void> = (context: ActionContext, parameters: Parameters) => Promise<Result>;

/** An action fails by throwing: an OcfError for a particular code, anything else for the generic one. */
export interface Agent<Parameters> extends AgentDescription<Parameters> {
  /** Throws if this host cannot run the service. */
  checkHost: Action<Parameters>;
  start: Action<Parameters>;
  /** Gets no parameters when they are invalid, and must stop the service all the same. */
  stop: Action<Parameters | undefined>;
  monitor: Action<Parameters, Ocf>;
  promote?: Action<Parameters>;
  demote?: Action<Parameters>;
  notify?: Action<Parameters>;
  /** Work that must not hold up a transition. `callWatcher` starts it in a process of its own, which has no time limit. */
  background?: Action<Parameters>;
}
