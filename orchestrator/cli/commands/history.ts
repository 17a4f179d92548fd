import type { Command } from 'commander';
import type { HistoryListing } from '../../../schemas/command-history';
import { formatEvent } from '../../../schemas/history';
import { type Access, chooseBackend } from '../../backends/choose';
import { print, printJson, warn } from '../../core/terminal/print';
import { readEvents } from '../../inspect/history/read';
import { JSON_OUTPUT, parseCount, RESOURCE } from '../options';

const parseLimit = parseCount(1, Infinity, 'Give a whole number, 1 or more.');

export function addHistory(program: Command): void {
  program
    .command('history')
    .description('show the last promotions, failures, schema changes and changing commands')
    .option('--limit <count>', 'show only the newest events (default: all that are kept)', parseLimit)
    .option(...RESOURCE)
    .option(...JSON_OUTPUT)
    .action(async (options: Access & { limit?: number; json?: boolean }) => {
      const { resource, ...merged } = await readEvents(await chooseBackend(options), options.resource);
      for (const name of merged.unreadable) warn(`the record ${name} cannot be read, and is left out`);
      const events = merged.events.slice(-(options.limit ?? Infinity));
      if (options.json) printJson({ resource, events } satisfies HistoryListing);
      else if (events.length === 0) print(`Nothing is recorded for ${resource}.`);
      else print(...events.map(formatEvent));
    });
}
