import type { Command } from 'commander';
import type { HistoryListing } from '../../../schemas/command-history';
import { formatEvent } from '../../../schemas/history';
import { readCib } from '../../backends/pacemaker/cib';
import { mergeHistories } from '../../backends/pacemaker/history/read';
import { findResource } from '../../backends/pacemaker/resource';
import { print, printJson, warn } from '../../core/terminal/print';
import { JSON_OUTPUT, parseCount, RESOURCE } from '../options';

const parseLimit = parseCount(1, Infinity, 'Give a whole number, 1 or more.');

export function addHistory(program: Command): void {
  program
    .command('history')
    .description('show the last promotions, failures, schema changes and changing commands')
    .option('--limit <count>', 'show only the newest events (default: all that are kept)', parseLimit)
    .option(...RESOURCE)
    .option(...JSON_OUTPUT)
    .action(async (options: { limit?: number; resource?: string; json?: boolean }) => {
      const cib = await readCib();
      const resource = findResource(cib, options.resource).id;
      const merged = mergeHistories(cib, resource);
      for (const name of merged.unreadable) warn(`the record ${name} cannot be read, and is left out`);
      const events = merged.events.slice(-(options.limit ?? Infinity));
      if (options.json) printJson({ resource, events } satisfies HistoryListing);
      else if (events.length === 0) print(`Nothing is recorded for ${resource}.`);
      else print(...events.map(formatEvent));
    });
}
