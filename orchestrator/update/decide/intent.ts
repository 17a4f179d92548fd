import type { Observed } from '../../../schemas/observed';
import type { UpdateKind, UpdateRecord, UpdateSettings } from '../../../schemas/update-record';
import { forResource } from '../../decide/mends';
import { refuse, type Refused } from '../../decide/progress';
import { describeUpdate, isHeld } from './describe';
import { stateOf } from './entries';
import { beginRecord, findUnfinished, refuseRunning, resumeRecord } from './record';

// From what the operator asked for, and the record that is there, to the record to be written.

const COMMANDS = ['run', 'healthCommand'] as const;
type CommandName = (typeof COMMANDS)[number];

export interface Wishes {
  kind: UpdateKind;
  token: string;
  by: string;
  /** With every default, and what baton.yaml says. */
  settings: UpdateSettings;
  /** The part of `settings` that was on the command line. */
  typed: Partial<UpdateSettings>;
  privateCommand: boolean;
  defer: string[];
}

export interface Intent {
  kind: 'intent';
  record: UpdateRecord;
  /** With the commands, also those that the record withholds. */
  settings: UpdateSettings;
  /** The commands that come from the CIB, and so must be shown. */
  recalled: CommandName[];
}

function withhold(settings: UpdateSettings, secret: CommandName[]): UpdateSettings {
  const withheld = secret.filter((name) => settings[name] !== undefined);
  const stored = { ...settings, withheld: withheld.length > 0 ? withheld : undefined };
  for (const name of withheld) stored[name] = undefined;
  return stored;
}

export function refuseUnfinished(cluster: Observed, record: UpdateRecord): Refused {
  if (isHeld(cluster)) return refuseRunning(record);
  const command = describeUpdate(cluster)?.remedy?.command;
  const ways =
    command === undefined ? 'let its hooks finish it' : `go on with ${forResource(cluster, command)}`;
  const why = `the ${record.kind === 'hooks' ? 'update' : record.kind} that ${record.by} began at ${record.began} is not finished`;
  return refuse(
    'update-unfinished',
    `${why}: ${ways}, or give it up with ${forResource(cluster, 'baton update --abort')}`,
  );
}

/** A rollback takes the place of the update that it undoes. */
export const mayReplace = (kind: UpdateKind, unfinished: UpdateRecord): boolean =>
  kind === 'rollback' && (unfinished.kind === 'update' || unfinished.kind === 'hooks');

export function intendAnew(cluster: Observed, wishes: Wishes): Intent | Refused {
  const unfinished = findUnfinished(cluster);
  if (unfinished && !mayReplace(wishes.kind, unfinished)) return refuseUnfinished(cluster, unfinished);
  const stored = withhold(wishes.settings, wishes.privateCommand ? [...COMMANDS] : []);
  const record = beginRecord(cluster, { ...wishes, settings: stored });
  return {
    kind: 'intent',
    record,
    settings: { ...wishes.settings, withheld: stored.withheld },
    recalled: [],
  };
}

/** The record's settings stand, but for those typed now. baton.yaml only fills in a command that was withheld. */
export function intendResume(cluster: Observed, wishes: Wishes): Intent | Refused {
  const old = findUnfinished(cluster);
  if (!old) return refuse('nothing-to-resume', 'no update is unfinished');
  const kind = old.kind === 'hooks' ? 'update' : old.kind;
  if (wishes.kind !== 'update' && wishes.kind !== kind)
    return refuse(
      'other-kind',
      `what is unfinished is no ${wishes.kind}: go on with ${forResource(cluster, 'baton update --resume')}`,
    );
  if (wishes.typed.run !== undefined && kind !== 'update' && kind !== 'rollback')
    return refuse('other-kind', `what is unfinished is a ${kind}, which takes no --run`);

  const { withheld = [] } = old.settings;
  const passed = old.halted?.code === 'paused';
  const settings = {
    ...old.settings,
    pauseBeforeMaster: old.settings.pauseBeforeMaster && !passed,
    ...wishes.typed,
  };
  if (wishes.kind === kind) for (const name of withheld) settings[name] ??= wishes.settings[name];

  const resumed = resumeRecord(cluster, old, wishes.defer);
  const toRun = resumed.nodes.some(
    (entry) => !entry.deferred && !['updated', 'joined', 'done'].includes(stateOf(cluster, entry)),
  );
  if (toRun && settings.run === undefined && (kind === 'update' || kind === 'rollback'))
    return refuse('no-command', 'the CIB does not hold the command: give it with --run');
  if (withheld.includes('healthCommand') && settings.healthCommand === undefined)
    return refuse('no-command', 'the CIB does not hold the health command: give it with --health-command');

  const stored = withhold(settings, wishes.privateCommand || withheld.length > 0 ? [...COMMANDS] : []);
  return {
    kind: 'intent',
    record: { ...resumed, kind, settings: stored },
    settings: { ...settings, withheld: stored.withheld },
    recalled: COMMANDS.filter((name) => old.settings[name] !== undefined && wishes.typed[name] === undefined),
  };
}
