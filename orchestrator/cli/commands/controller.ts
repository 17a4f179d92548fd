import { type Command, Option } from 'commander';
import { Task } from '../../../schemas/controller';
import { ControllerSettings, spellOption } from '../../../schemas/controller-parameters';
import { describeParameters, parseParameters } from '../../../schemas/parameter';
import { runController } from '../../controller/loop';
import { runTask } from '../../controller/tasks';
import { Exit, UsageError } from '../../core/exit';
import { print, printJson } from '../../core/terminal/print';
import { catchSignals } from '../../core/terminal/signals';

const EPILOGUE = `
Pacemaker runs this on one node: see baton setup --controller.
A frequency, an interval or a port of 0 turns its part off.`;

const OPTIONS = describeParameters(ControllerSettings).map(({ name, type, summary, fallback }) => {
  const value =
    { resource: 'id', snapshot_keep: 'count' }[name] ??
    /[^_]+$/.exec(name.replace(/(frequency|interval|grace)$/, 'duration'))?.[0];
  const words = summary.replace(/^./, (first) => first.toLowerCase());
  if (type === 'boolean') return { name, flags: spellOption(name), words };
  const flags = `${spellOption(name)} <${value ?? 'value'}>`;
  return { name, flags, words: fallback ? `${words} (default: ${fallback})` : words };
});

function readSettings(options: Record<string, string | boolean | undefined>): ControllerSettings {
  const typed = OPTIONS.map(
    ({ name, flags }) => [name, options[new Option(flags).attributeName()]?.toString()] as const,
  );
  const parsed = parseParameters(ControllerSettings, Object.fromEntries(typed));
  if (parsed.ok) return parsed.value;
  throw new UsageError(parsed.errors.map((error) => error.replace(/^\w+/, spellOption)).join('; '));
}

async function runOnce(task: Task, settings: ControllerSettings, json: boolean): Promise<void> {
  const result = await runTask(task, settings, catchSignals());
  const lines = [...result.done, ...result.notes];
  if (json) printJson(result);
  else if (lines.length > 0 || result.error === null)
    print(...(lines.length > 0 ? lines : ['Nothing is due.']));
  if (result.error === null) return;
  if (!json) throw new Error(result.error);
  process.exitCode = Exit.failed;
}

export function addController(program: Command): void {
  const command = program
    .command('controller')
    .description('validate locations, take scheduled snapshots and serve metrics, until stopped');
  for (const { flags, words } of OPTIONS) command.option(flags, words);
  command
    .addOption(new Option('--once <task>', 'do what is due of one task, and exit').choices(Task.options))
    .option('--json', 'with --once: print JSON')
    .addHelpText('after', EPILOGUE)
    .action(async (options: { once?: Task; json?: boolean }) => {
      const settings = readSettings(options);
      if (options.once) return runOnce(options.once, settings, options.json === true);
      if (options.json) throw new UsageError('--json needs --once');
      return runController(settings, catchSignals());
    });
}
