import { InvalidArgumentError, Option } from 'commander';

const UNITS: Record<string, number> = { '': 1000, s: 1000, sec: 1000, m: 60_000, min: 60_000, h: 3_600_000 };
const LONGEST = 24 * 3_600_000;

/** Reads an option such as `90`, `90s`, `10m` or `1.5h`, and gives milliseconds. */
export function parseDuration(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?(s|sec|m|min|h)?$/.exec(text.trim().toLowerCase()) ?? [];
  const milliseconds = Math.round(Number(amount) * (UNITS[unit] ?? NaN));
  if (milliseconds >= 1000 && milliseconds <= LONGEST) return milliseconds;
  throw new InvalidArgumentError('Give a time from 1s to 24h, such as 90s, 10m or 2h.');
}

export const durationOption = (flags: string, description: string, fallback: string): Option =>
  new Option(flags, description).argParser(parseDuration).default(parseDuration(fallback), fallback);

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 59_950) return `${Number((milliseconds / 1000).toFixed(1))}s`;
  const seconds = Math.round(milliseconds / 1000);
  return `${Math.floor(seconds / 60)}m${seconds % 60 ? `${seconds % 60}s` : ''}`;
}
