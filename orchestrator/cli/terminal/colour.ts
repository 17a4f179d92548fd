import { stripControls } from '../../core/terminal/print';

/** Whether the standard output is a terminal that obeys escape codes. */
export const isScreen = (): boolean => process.stdout.isTTY && process.env.TERM !== 'dumb';

/** Each is looked for only where `formatStatus` puts it, so that a node's name or a sentence is left alone. */
const COLOURS: [RegExp, number][] = [
  [/(?<=^\S+: )healthy(, converged)?(?=;|$)|(?<=^\S+ +(?:backup|leader|follower) +)in-sync\b/, 32],
  [
    /(?<=^\S+: )DEGRADED|(?<=^\S+ +(?:backup|leader|follower) +)(syncing|detached)\b|(?<=^\S+ {2,})stopped\b/,
    33,
  ],
  [/(?<=^\S+: )NO (MASTER|LEADER)|(?<=^\S+ {2,})(failed|offline|active)\b|^Cannot read the cluster/, 31],
  [/^(Problems|Notes)$|(?<=^\S+ {2,})master\b/, 1],
];

/** Colour repeats what the words say, and is only for a terminal without NO_COLOR. The line must hold no control characters. */
export function colourStatus(line: string): string {
  if (!isScreen() || process.env.NO_COLOR) return line;
  const [pattern, code] = COLOURS.find(([each]) => each.test(line)) ?? [];
  return pattern ? line.replace(pattern, `\x1b[${String(code)}m$&\x1b[0m`) : line;
}

/** The lines as a terminal would show them, with no control characters. */
export const splitPlain = (lines: string[]): string[] => stripControls(lines.join('\n')).split('\n');

export function printColoured(lines: string[]): void {
  process.stdout.write(`${splitPlain(lines).map(colourStatus).join('\n')}\n`);
}
