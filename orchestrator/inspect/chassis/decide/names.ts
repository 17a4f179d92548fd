import { isIP } from 'node:net';
import type { Chassis } from './fleet';

const LONGEST_NAME = 253;
const LONGEST_SHOWN = 80;
export const MOST_NAMED = 10;

/** No shell, terminal or option parser takes it for anything but a word. */
export const isPlain = (text: string): boolean => text.length <= LONGEST_NAME && /^\w[\w.:-]*$/.test(text);

/** It can name no other account, no option of ssh's, and nothing that a ProxyCommand would expand. */
export const isHostname = (text: string): boolean =>
  isPlain(text) && (!text.includes(':') || isIP(text) !== 0) && !/^localhost(\.|\d?$)/i.test(text);

/** A chassis's own text, on one line, and in quotes unless it is a plain word. */
export function showText(text: string): string {
  if (isPlain(text)) return text;
  const spell = (found: string): string => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const quoted = JSON.stringify(text.slice(0, LONGEST_SHOWN)).replace(/[^ -~]/g, spell);
  return text.length > LONGEST_SHOWN ? `${quoted}...` : quoted;
}

export const showChassis = ({ name, hostname }: Pick<Chassis, 'name' | 'hostname'>): string =>
  hostname === undefined || hostname === name ? showText(name) : `${showText(name)} on ${showText(hostname)}`;

/** The first few, and how many more there are. */
export function listSome<T>(all: T[], show: (each: T) => string, between = ', '): string {
  const more = all.length > MOST_NAMED ? ` and ${all.length - MOST_NAMED} more` : '';
  return all.slice(0, MOST_NAMED).map(show).join(between) + more;
}

export const listChassis = (all: Pick<Chassis, 'name' | 'hostname'>[]): string => listSome(all, showChassis);
