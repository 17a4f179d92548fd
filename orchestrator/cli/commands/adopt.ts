import { type Command, InvalidArgumentError, Option } from 'commander';
import { OvndbParameters } from '../../../schemas/ovndb-parameters';
import { Exit } from '../../core/exit';
import { printJson } from '../../core/terminal/print';
import { FIXED_PARAMETERS } from '../../operations/adopt/decide/parameters';
import { type AdoptOptions, NODE_COMMAND, TRIAL_COMMAND } from '../../operations/adopt/options';
import { JSON_OUTPUT, RESOURCE, timeoutOption, YES } from '../options';

const EPILOGUE = `
It logs in to every node over ssh. If it is cut short, run it again, with or without --revert.
In a bundle the master restarts once, which pauses the clients; tag the image with Baton on every host first.
Exits 4 if the agent is changed but a member is not in sync.`;

function collectParameter(pair: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name = '', value] = /^\s*([^=]*?)\s*=\s*(\S.*?)\s*$/.exec(pair) ?? [];
  const open = Object.keys(OvndbParameters.shape).filter((each) => !FIXED_PARAMETERS.test(each));
  if (value === undefined || !open.includes(name))
    throw new InvalidArgumentError(`Give name=value, for one of ${open.join(', ')}.`);
  if (name in earlier) throw new InvalidArgumentError(`${name} is given twice.`);
  return { ...earlier, [name]: value };
}

async function run(options: Omit<AdoptOptions, 'param'> & Partial<AdoptOptions>): Promise<void> {
  const { adopt } = await import('../../operations/adopt/adopt');
  const result = await adopt({ param: {}, ...options });
  if (options.json) printJson(result);
  if (result.changed && !options.dryRun && !result.converged) process.exitCode = Exit.degraded;
}

export function addAdopt(program: Command): void {
  program
    .command('adopt')
    .description("give a resource that runs OVN's own agent Baton's, with no restart of the master")
    .option('--dry-run', 'check every node, say what would be done, and change nothing')
    .option('--revert', "go back to OVN's own agent")
    .addOption(
      new Option('--param <name=value>', 'a parameter to set with the new agent; may be repeated')
        .argParser(collectParameter)
        .conflicts('revert'),
    )
    .option('--no-snapshot', 'take no snapshot first')
    .addOption(timeoutOption('how long to wait for Pacemaker, and for the members', '10m'))
    .option(...RESOURCE)
    .option(...JSON_OUTPUT)
    .option(...YES)
    .addHelpText('after', EPILOGUE)
    .action(run);

  program
    .command(NODE_COMMAND, { hidden: true })
    .argument('<request>')
    .action(async (request: string) => (await import('../../operations/adopt/serve')).serveStep(request));
  program
    .command(TRIAL_COMMAND, { hidden: true })
    .argument('<request>')
    .action(async (request: string) => (await import('../../operations/adopt/serve')).serveTrial(request));
}
