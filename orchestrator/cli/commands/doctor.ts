import { type Command, InvalidArgumentError } from 'commander';
import { type DoctorOptions, runDoctor } from '../../inspect/doctor/doctor';
import { formatDiagnosis } from '../../inspect/doctor/format';
import { Exit } from '../../core/exit';
import { print, printJson } from '../../core/terminal/print';
import { addAccessOptions } from './access';

const EPILOGUE = `
It changes nothing. Words in capitals in a command are yours to fill in.
Exits 0 if it finds nothing, and 4 otherwise.

Examples:
  baton doctor
  baton doctor --via n1 --ssh-user admin --sudo
  CIB_file=cib.xml baton doctor --database-size 60MB --json`;

export function parseSize(text: string): number {
  const [, amount, unit = '', binary] =
    /^(\d{1,6}(?:\.\d+)?) ?([kmg])(i)?b?$/.exec(text.trim().toLowerCase()) ?? [];
  const bytes = Math.round(Number(amount) * (binary ? 1024 : 1000) ** ('kmg'.indexOf(unit) + 1));
  if (bytes > 0 && bytes <= 100e9) return bytes;
  throw new InvalidArgumentError('Give a size of up to 100GB, with its unit, such as 60MB or 1.5GB.');
}

export function addDoctor(program: Command): void {
  const command = program
    .command('doctor')
    .description('find what would bite later, each with the command that mends it')
    .option(
      '--database-size <size>',
      'judge timeouts and disks for at least this size of all databases',
      parseSize,
    )
    .option('--no-nodes', 'check only the CIB, and log in to no node')
    .option('--resource <id>', 'the resource, if the cluster has several')
    .option('--json', 'print JSON')
    .addHelpText('after', EPILOGUE)
    .action(async (options: DoctorOptions & { json?: boolean }) => {
      const diagnosis = await runDoctor(options);
      if (options.json) printJson(diagnosis);
      else print(...formatDiagnosis(diagnosis));
      process.exitCode = diagnosis.findings.length > 0 ? Exit.degraded : Exit.done;
    });
  addAccessOptions(command);
}
