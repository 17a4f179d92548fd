import { type Command, InvalidArgumentError } from 'commander';
import { Exit } from '../../core/exit';
import { printResult } from '../../core/terminal/print';
import { type DoctorOptions, runDoctor } from '../../inspect/doctor/doctor';
import { formatDiagnosis } from '../../inspect/doctor/format';
import { JSON_OUTPUT, RESOURCE } from '../options';

const EPILOGUE = `
It changes nothing. Words in capitals in a command are yours to fill in.
Exits 0 if it finds nothing, and 4 otherwise.`;

export function parseSize(text: string): number {
  const [, amount, unit = '', binary] =
    /^(\d{1,6}(?:\.\d+)?) ?([kmg])(i)?b?$/.exec(text.trim().toLowerCase()) ?? [];
  const bytes = Math.round(Number(amount) * (binary ? 1024 : 1000) ** ('kmg'.indexOf(unit) + 1));
  if (bytes > 0 && bytes <= 100e9) return bytes;
  throw new InvalidArgumentError('Give a size of up to 100GB, with its unit, such as 60MB or 1.5GB.');
}

export function addDoctor(program: Command): void {
  program
    .command('doctor')
    .description('find what would bite later, each with the command that mends it')
    .option(
      '--database-size <size>',
      'judge timeouts and disks for at least this size of all databases',
      parseSize,
    )
    .option(
      '--no-nodes',
      'check only the CIB, or only what the RAFT servers say, and nothing else on the nodes',
    )
    .option(...RESOURCE)
    .option(...JSON_OUTPUT)
    .addHelpText('after', EPILOGUE)
    .action(async (options: DoctorOptions & { json?: boolean }) => {
      const diagnosis = await runDoctor(options);
      printResult(options.json, diagnosis, () => formatDiagnosis(diagnosis));
      process.exitCode = diagnosis.findings.length > 0 ? Exit.degraded : Exit.done;
    });
}
