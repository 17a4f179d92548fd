import { InvalidArgumentError, Option } from 'commander';

// The options that many commands share, as the arguments of commander's `option`.

export const RESOURCE = ['--resource <id>', 'the resource, if the cluster has several'] as const;
export const JSON_OUTPUT = ['--json', 'print JSON'] as const;
export const YES = ['--yes', 'do not ask'] as const;

/** Parses a whole number from `least` to `most`. */
export const parseCount =
  (least: number, most: number, advice: string) =>
  (text: string): number => {
    if (/^\d+$/.test(text.trim()) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(advice);
  };

const UNITS: Record<string, number> = { '': 1000, s: 1000, sec: 1000, m: 60_000, min: 60_000, h: 3_600_000 };
const LONGEST = 24 * 3_600_000;

/** Reads an option such as `90`, `90s`, `10m` or `1.5h`, and gives milliseconds. */
export function readDuration(text: string): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?(s|sec|m|min|h)?$/.exec(text.trim().toLowerCase()) ?? [];
  const milliseconds = Math.round(Number(amount) * (UNITS[unit] ?? NaN));
  return milliseconds >= 1000 && milliseconds <= LONGEST ? milliseconds : undefined;
}

export function parseDuration(text: string): number {
  const milliseconds = readDuration(text);
  if (milliseconds !== undefined) return milliseconds;
  throw new InvalidArgumentError('Give a time from 1s to 24h, such as 90s, 10m or 2h.');
}

export const durationOption = (flags: string, description: string, fallback: string): Option =>
  new Option(flags, description).argParser(parseDuration).default(parseDuration(fallback), fallback);

export const timeoutOption = (description: string, fallback: string): Option =>
  durationOption('--timeout <duration>', description, fallback);
