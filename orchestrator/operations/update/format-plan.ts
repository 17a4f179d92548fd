import { isKeptOut, type Observed } from '../../../schemas/observed';
import type { PauseEstimate } from '../../../schemas/pause';
import type { CommandName, UpdateRecord, UpdateSettings } from '../../../schemas/update-record';
import { formatEstimate } from '../../core/terminal/pause';
import { describeUpdate } from '../../core/update/decide/describe';
import { findEntry } from '../../core/update/decide/entries';
import { listDatabases } from '../../core/update/decide/raft';
import { formatProgress } from '../../inspect/status/format-update';
import type { Intent } from './decide/intent';
import { needsHealthCheck } from './decide/next-record';
import type { Plan, PlannedStep } from './decide/step';

function describeStep(cluster: Observed, record: UpdateRecord, step: PlannedStep): string {
  if (step.kind === 'hand-over') return `hand the master over from ${step.from} to ${step.to}: writes pause`;
  if (step.kind === 'convert')
    return 'convert each database whose schema is not the installed one, under a raised election timer: writes pause';
  const { node } = step;
  const { state = 'waiting' } = findEntry(record, node) ?? {};
  const before = state !== 'updated' && state !== 'joined';
  const parts = [
    before && !isKeptOut(cluster, node) && 'stop the member',
    before && record.kind !== 'restart' && `run the command${state === 'running' ? ' again' : ''}`,
    before && record.settings.reboot && 'wait for the reboot',
    state !== 'joined' && 'start the member, wait until it is in sync',
    needsHealthCheck(record) && 'check its health',
  ];
  const leads = listDatabases(cluster).flatMap(({ key, leader }) => (leader === node ? key : []));
  return `${node}${leads.length > 0 ? ` (leads ${leads.join(' and ')})` : ''}: ${parts.filter(Boolean).join(', ')}`;
}

function describeSchemaMove(
  cluster: Observed,
  record: UpdateRecord,
  { steps }: Plan,
  manual: boolean,
): string[] {
  const index = steps.findIndex(
    (step) => step.kind === 'convert' || (step.kind === 'hand-over' && step.movesSchema),
  );
  if (record.kind === 'restart') return [];
  const resumed = cluster.update?.record.token === record.token;
  if (resumed && describeUpdate(cluster)?.schemaMoved && steps[index]?.kind !== 'convert')
    return ['The schema has already moved.'];
  if (index < 0) return ['The schema does not move.'];
  const step = `step ${index + 1}`;
  if (record.kind === 'rollback')
    return [
      `If the live schemas are not the old software's, ${step} converts back, after a rehearsal that lists what is lost.`,
    ];
  if (manual && record.kind !== 'schema-upgrade')
    return ['schema_upgrade is manual: the schema stays until baton schema upgrade.'];
  return [
    `New schemas go live in ${step}, after a rehearsal. Until then, going back costs nothing.`,
    ...(cluster.backend === 'raft' && record.kind !== 'schema-upgrade'
      ? ['A new northd that becomes the active one before that step may wire no new port until then.']
      : []),
    'Afterwards, baton rollback converts back, and drops what only the new schemas can hold.',
  ];
}

export function formatPlan(cluster: Observed, record: UpdateRecord, plan: Plan, manual: boolean): string[] {
  const pause =
    cluster.backend === 'raft'
      ? plan.steps.findLastIndex(({ kind }) => kind === 'node')
      : plan.steps.findIndex(({ kind }) => kind === 'hand-over');
  const steps = plan.steps.flatMap((step, index) => [
    ...(index === pause && record.settings.pauseBeforeMaster
      ? ['     pause, until baton update --resume']
      : []),
    `  ${index + 1}. ${describeStep(cluster, record, step)}`,
  ]);
  const described = describeUpdate({ ...cluster, update: { record } });
  const pending = described?.nodes.filter(({ state }) => state === 'pending') ?? [];
  return [
    `Plan for ${cluster.resource}:`,
    ...(steps.length > 0 ? steps : ['  no node is left to take out']),
    ...pending.map((progress) => `  ${formatProgress(progress)}`),
    '',
    ...(cluster.backend === 'raft' && record.kind !== 'schema-upgrade'
      ? ['Until the end, no start of a member can convert the cluster.']
      : []),
    ...describeSchemaMove(cluster, record, plan, manual),
  ];
}

export const formatPauses = (pause: PauseEstimate | null, converting: PauseEstimate | null): string[] => [
  ...(pause ? [`Write pause in a hand-over that converts nothing: ${formatEstimate(pause)}`] : []),
  ...(converting
    ? [`In one that converts, until a rehearsal tells more: ${formatEstimate(converting)}`]
    : []),
];

/** Nothing in a command can hide from whoever confirms it. */
function reveal(command: string): string[] {
  const spell = (found: string): string => `\\u{${found.codePointAt(0)?.toString(16) ?? ''}}`;
  return command.split('\n').map((line) => `    ${line.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, spell)}`);
}

const TITLES: Record<CommandName, string> = {
  run: 'The command',
  healthCommand: 'The health command',
  stopCommand: 'The stop command',
  chassisRun: 'The chassis command',
  startCommand: 'The start command',
};

/** `recalled` names those that were as it was kept. Any other is the operator's own, and may hold a secret. */
export function formatCommands(settings: UpdateSettings, recalled: Intent['recalled']): string[] {
  const as = `${settings.sshUser ? ` as ${JSON.stringify(settings.sshUser)}` : ''}${settings.sudo ? ' through sudo' : ''}`;
  return recalled.flatMap((name) => {
    const [title, command] = [TITLES[name], settings[name]];
    return command === undefined ? [] : [`${title}, as it was kept, to be run${as}:`, ...reveal(command)];
  });
}
