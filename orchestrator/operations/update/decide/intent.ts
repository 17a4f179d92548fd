import type { Observed } from '../../../../schemas/observed';
import {
  COMMAND_FLAGS,
  type CommandName,
  COMMANDS,
  type UpdateKind,
  type UpdateRecord,
  type UpdateSettings,
} from '../../../../schemas/update-record';
import { forResource } from '../../../core/decide/mends';
import { refuse, type Refused } from '../../../core/decide/progress';
import { describeUpdate, isHeld } from '../../../core/update/decide/describe';
import { stateOf } from '../../../core/update/decide/entries';
import {
  findUnfinished,
  nameKind,
  nameUpdate,
  refuseRunning,
  refuseUnread,
  runsCommand,
} from '../../../core/update/decide/record';
import { beginRecord, type Request, resumeRecord } from './next-record';

// From what the operator asked for, and the record that is there, to the record to be written.

const MEMBER_COMMANDS = ['stopCommand', 'startCommand'] as const;
export type Commands = Pick<UpdateSettings, CommandName>;

/** Its `settings` have every default, and what baton.yaml says. */
export interface UpdateRequest extends Request {
  /** The part of `settings` that was on the command line. */
  typed: Partial<UpdateSettings>;
  privateCommand: boolean;
  /** For a resume: what the nodes' files hold. */
  kept?: Commands;
}

export interface Intent {
  kind: 'intent';
  record: UpdateRecord;
  /** With the commands, also those that the record withholds. */
  settings: UpdateSettings;
  /** The commands that were not typed now, and so must be shown. */
  recalled: CommandName[];
}

/** For the record, which gets no command. `kept` names the files that are to hold them, if any are. */
function withhold(settings: UpdateSettings, kept: string | undefined): UpdateSettings {
  const withheld = COMMANDS.filter((name) => settings[name] !== undefined);
  const some = withheld.length > 0;
  return {
    ...settings,
    run: undefined,
    healthCommand: undefined,
    stopCommand: undefined,
    startCommand: undefined,
    chassisRun: undefined,
    withheld: some ? withheld : undefined,
    kept: some ? kept : undefined,
  };
}

export function refuseUnfinished(cluster: Observed, record: UpdateRecord): Refused {
  if (isHeld(cluster)) return refuseRunning(record);
  const command = describeUpdate(cluster)?.remedy?.command;
  const ways =
    command === undefined ? 'let its hooks finish it' : `go on with ${forResource(cluster, command)}`;
  const why = `${nameUpdate(record)} at ${record.began} is not finished`;
  const abort = forResource(cluster, 'baton update --abort');
  return refuse('update-unfinished', `${why}: ${ways}, or give it up with ${abort}`);
}

/** A rollback takes the place of the update that it undoes. */
export const mayReplace = (kind: UpdateKind, unfinished: UpdateRecord): boolean =>
  kind === 'rollback' && (unfinished.kind === 'update' || unfinished.kind === 'hooks');

export function intendAnew(cluster: Observed, request: UpdateRequest): Intent | Refused {
  const unfinished = findUnfinished(cluster);
  if (unfinished && !mayReplace(request.kind, unfinished)) return refuseUnfinished(cluster, unfinished);
  const stored = withhold(request.settings, request.privateCommand ? undefined : request.token);
  const record = beginRecord(cluster, { ...request, settings: stored });
  const settings = { ...request.settings, withheld: stored.withheld, kept: stored.kept };
  return { kind: 'intent', record, settings, recalled: [] };
}

/** The record's settings stand, but for those typed now. baton.yaml only fills in a command that is missing. */
export function intendResume(cluster: Observed, request: UpdateRequest): Intent | Refused {
  const old = findUnfinished(cluster);
  const unread = refuseUnread(cluster);
  if (unread) return unread;
  if (!old) return refuse('nothing-to-resume', 'no update is unfinished');
  const kind = nameKind(old);
  if (request.kind !== 'update' && request.kind !== kind) {
    const resume = forResource(cluster, 'baton update --resume');
    return refuse('other-kind', `what is unfinished is no ${request.kind}: go on with ${resume}`);
  }
  if (request.typed.run !== undefined && !runsCommand(kind))
    return refuse('other-kind', `what is unfinished is a ${kind}, which takes no --run`);

  const { withheld = [], kept } = old.settings;
  const earlier = { ...old.settings, ...request.kept };
  const passed = old.halted?.code === 'paused';
  const settings = {
    ...earlier,
    pauseBeforeMaster: old.settings.pauseBeforeMaster && !passed,
    ...request.typed,
  };
  // One more chassis that is left out must not bring the others back in.
  if (earlier.excludeChassis && request.typed.excludeChassis)
    settings.excludeChassis = [...new Set([...earlier.excludeChassis, ...request.typed.excludeChassis])];
  if (request.kind === kind) for (const name of withheld) settings[name] ??= request.settings[name];
  for (const name of MEMBER_COMMANDS) settings[name] ??= request.settings[name];

  const resumed = resumeRecord(cluster, old, request.defer);
  const toRun = resumed.nodes.some(
    (entry) => !entry.deferred && !['updated', 'joined', 'done'].includes(stateOf(cluster, entry)),
  );
  if (toRun && settings.run === undefined && runsCommand(kind))
    return refuse('no-command', 'no node has kept the command: give it with --run');
  if (withheld.includes('healthCommand') && settings.healthCommand === undefined)
    return refuse('no-command', 'no node has kept the health command: give it with --health-command');
  const lost = [...MEMBER_COMMANDS, 'chassisRun' as const].find(
    (name) => withheld.includes(name) && settings[name] === undefined,
  );
  if (lost) return refuse('no-command', `no node has kept ${COMMAND_FLAGS[lost]}: give it again`);

  const isPrivate = request.privateCommand || (withheld.length > 0 && kept === undefined);
  const isSame = COMMANDS.every((name) => settings[name] === earlier[name]);
  const stored = withhold(settings, isPrivate ? undefined : ((isSame ? kept : undefined) ?? request.token));
  return {
    kind: 'intent',
    record: { ...resumed, kind, settings: stored },
    settings: { ...settings, withheld: stored.withheld, kept: stored.kept },
    recalled: COMMANDS.filter((name) => earlier[name] !== undefined && request.typed[name] === undefined),
  };
}
