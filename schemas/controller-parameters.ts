import * as z from 'zod/mini';
import { isLocationName } from './location';
import { address, define, flag, integer, type Words } from './parameter';
import { isUser } from './settings';

const UNITS: Record<string, number> = { '': 1, s: 1, sec: 1, m: 60, min: 60, h: 3600, d: 86_400 };
const LONGEST_SECONDS = 366 * 86_400;

/** Gives milliseconds. With `never`, 0 is allowed and means that. */
function duration({ never, ...words }: Words & { fallback: string; never?: true }): z.ZodMiniType<number> {
  const expected = `${never ? '0 for never, or ' : ''}a time from 1s to 366d, such as 90s, 10m, 6h or 1d`;
  return define({ ...words, type: 'string', required: false }, expected, (text) => {
    const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?(s|sec|m|min|h|d)?$/.exec(text.toLowerCase()) ?? [];
    const seconds = Number(amount) * (UNITS[unit] ?? NaN);
    const fits = (seconds >= 1 && seconds <= LONGEST_SECONDS) || (never && seconds === 0);
    return fits ? Math.round(seconds * 1000) : undefined;
  });
}

const word = (
  expected: string,
  fits: (text: string) => boolean,
  words: Words,
): z.ZodMiniType<string | undefined> =>
  define({ ...words, type: 'string', required: false }, expected, (text) => (fits(text) ? text : undefined));

/** Each is also an option of `baton controller`. */
const shape = {
  resource: word("a resource's id", (text) => /^[\p{L}_][\p{L}\p{N}_.-]*$/u.test(text), {
    summary: 'The resource to look after, if the cluster has several',
  }),
  validation_frequency: duration({
    fallback: '1m',
    never: true,
    summary: 'How often to validate a location that has no frequency of its own',
    detail: '0 is never.',
  }),
  snapshot_interval: duration({
    fallback: '6h',
    never: true,
    summary: 'The time from one scheduled snapshot to the next',
    detail: '0 is never.',
  }),
  snapshot_keep: integer({
    fallback: 12,
    min: 1,
    max: 10_000,
    summary: 'How many scheduled snapshots to keep',
    detail: 'Other snapshots are neither counted nor removed.',
  }),
  snapshot_location: word("a location's name", isLocationName, {
    summary: 'Where scheduled snapshots go, if not to the default location',
  }),
  metrics_address: address.optional({
    summary: 'The address to serve metrics on, if not 127.0.0.1',
    detail: '0.0.0.0 or :: serves on every address, to whoever asks.',
  }),
  metrics_port: integer({
    fallback: 9641,
    min: 0,
    max: 65535,
    summary: 'The port to serve metrics on',
    detail: '0 serves none.',
  }),
  forget_deleted_nodes: flag({
    fallback: false,
    summary: 'Forget members whose node was deleted from the cluster',
    detail: 'A node that is only offline is never forgotten.',
  }),
  forget_grace: duration({
    fallback: '1h',
    summary: 'How long a node must stay deleted before it is forgotten',
  }),
  ssh_user: word('the name of an account', isUser, {
    summary: 'Whom to log in to other nodes as, if not root',
  }),
  sudo: flag({ fallback: false, summary: 'Use sudo after logging in' }),
};

export const ControllerSettings = z.object(shape);
export type ControllerSettings = z.infer<typeof ControllerSettings>;

/** The parameters of ocf:baton:controller. */
export const ControllerParameters = z.object({
  ...shape,
  program: word('an absolute path', (text) => text.startsWith('/'), {
    summary: 'The baton command, if it is in none of the usual places',
    detail: "Those are /usr/local/bin, /usr/bin, the folder of the agent's Node.js, and the PATH.",
  }),
});
export type ControllerParameters = z.infer<typeof ControllerParameters>;

export const spellOption = (name: string): string => `--${name.replaceAll('_', '-')}`;

const DURATIONS = ['validation_frequency', 'snapshot_interval', 'forget_grace'];

/** The words that give `baton controller` these settings. */
export function spellSettings(settings: ControllerSettings): string[] {
  return (Object.keys(shape) as (keyof ControllerSettings)[]).flatMap((name) => {
    const value = settings[name];
    if (value === undefined || value === false) return [];
    if (value === true) return spellOption(name);
    return `${spellOption(name)}=${DURATIONS.includes(name) ? `${Number(value) / 1000}s` : value}`;
  });
}
