import { resolve } from 'node:path';
import type { Command, Option } from 'commander';
import { UsageError } from '../../core/exit';
import { printAside } from '../../core/terminal/print';
import { KEYS, takes, valueAt } from './keys';
import { findSettingsFile, loadSettings } from './load';

const findOption = (command: Command, key: string): Option | undefined =>
  command.options.find(({ long }) => long === `--${key}`);

/** The keys that the command takes and has an option for. */
const matchKeys = (name: string, command: Command): { path: string[]; kind: string; option: Option }[] =>
  KEYS.flatMap(({ path, kind }) => {
    const option = takes(name, path) ? findOption(command, path.at(-1) ?? '') : undefined;
    return option ? { path, kind, option } : [];
  });

function applySettings(name: string, command: Command): void {
  const { config } = command.opts<{ config?: string | false }>();
  if (config === '') throw new UsageError('--config needs a file');
  const file = config ?? findSettingsFile();
  if (!file) return;
  const settings = loadSettings(file);
  const commands: string[] = [];
  for (const { path, kind, option } of matchKeys(name, command)) {
    const value = valueAt(settings, path);
    if (value === undefined || command.getOptionValueSource(option.attributeName()) === 'cli') continue;
    command.setOptionValueWithSource(option.attributeName(), value, 'config');
    if (kind === 'command') commands.push(path.join('.'));
  }
  if (config === undefined && commands.length > 0)
    printAside(`baton: using ${commands.join(' and ')} from ${resolve(file)}`);
}

/** Lets baton.yaml supply the command's options. Call it once the command has them all. */
export function addSettingsOptions(name: string, command: Command): void {
  for (const { option } of matchKeys(name, command)) {
    const opposite = `no-${option.name()}`;
    if (option.isBoolean() && !findOption(command, opposite))
      command.option(`--${opposite}`, 'override baton.yaml');
  }
  command
    .option('--config <file>', 'the settings (default: $BATON_CONFIG, ./baton.yaml, /etc/baton/baton.yaml)')
    .option('--no-config', 'read no settings')
    .hook('preAction', () => applySettings(name, command));
}
