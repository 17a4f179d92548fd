import { InvalidArgumentError } from 'commander';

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
