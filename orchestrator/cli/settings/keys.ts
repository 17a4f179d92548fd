import {
  defineSettings,
  describeKeys,
  type Section,
  type Settings,
  type Value,
} from '../../../schemas/settings';
import { readDuration } from '../options';

export const SETTINGS = defineSettings(readDuration);

export const KEYS = describeKeys(SETTINGS);

export function valueAt(settings: Settings, [first = '', second]: string[]): Value | undefined {
  const value = settings[first];
  return second === undefined ? (value as Value | undefined) : (value as Section | undefined)?.[second];
}

/** Whether the command named `command`, such as `member reseed`, takes the key at `path`. */
export function takes(command: string, [section, key]: string[]): boolean {
  if (key === undefined) return section !== 'format';
  if (section === command) return true;
  if (section !== 'update' || key.startsWith('chassis-')) return false;
  if (command === 'rollback') return key !== 'run';
  if (command === 'restart') return key !== 'run' && key !== 'reboot';
  return command.startsWith('hook ') && key === 'sync-timeout';
}
