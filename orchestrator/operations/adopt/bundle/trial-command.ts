import type { Command } from 'commander';
import { TRIAL_COMMAND } from '../options';

export function addImageTrial(program: Command): void {
  program
    .command(TRIAL_COMMAND, { hidden: true })
    .argument('<request>')
    .action(async (request: string) => (await import('../serve')).serveTrial(request));
}
