import type { Command } from 'commander';
import { readShipped } from '../../core/shipped';

export function addLicenses(program: Command): void {
  program
    .command('licenses')
    .description('show the licences of Baton and of the software that is built into it')
    .action(() => void process.stdout.write(readShipped('LICENSES.txt')));
}
