import type { Command } from 'commander';

export const TRIAL_COMMAND = 'adopt-image';

export function addImageTrial(program: Command): void {
  program
    .command(TRIAL_COMMAND, { hidden: true })
    .argument('<request>')
    .action(async (request: string) => (await import('../serve')).serveTrial(request));
}
