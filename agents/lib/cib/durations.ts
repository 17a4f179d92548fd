// Pacemaker has two grammars for a length of time. Both give undefined for text that it rejects.

/** A unit is known by how it begins: `10mins`, `1hour`. */
const UNITS: [prefix: string, milliseconds: number][] = [
  ['ms', 1],
  ['us', 0.001],
  ['s', 1000],
  ['m', 60_000],
  ['h', 3_600_000],
];
const DAY_SECONDS = 86_400;
const LONGEST_INTERVAL = 2 ** 32 - 1;

/** A timeout, in milliseconds, as `crm_get_msec` reads it. It drops a fraction, and knows no ISO 8601. */
export function readMilliseconds(text = ''): number | undefined {
  const [, amount, unit = ''] = /^\s*(\d+)[\d.]*\s*(.*)/.exec(text.toLowerCase()) ?? [];
  const factor = UNITS.find(([prefix]) => (unit || 's').startsWith(prefix))?.[1];
  return amount === undefined || factor === undefined ? undefined : Math.floor(Number(amount) * factor);
}

/** Pacemaker counts days and years from 1, as in a date. So `P1D` is no time at all, and `P1W` six days. */
function readIsoSeconds(text: string): number | undefined {
  const [body = ''] = /^P(?:T|\d+[YMWDHS])+(?=[\s/]|$)/.exec(text) ?? [];
  const parts = [...body.matchAll(/(\d+)(.)/g)];
  const sum = (unit: string): number =>
    parts
      .filter(
        ({ 2: letter, index }) =>
          (letter === 'M' && body.includes('T') && body.indexOf('T') < index ? 'm' : letter) === unit,
      )
      .reduce((total, [, amount]) => total + Number(amount), 0);
  if (parts.every(([, amount]) => Number(amount) === 0)) return undefined;
  const days = Math.max(0, sum('Y') - 1) * 365 + sum('M') * 30 + Math.max(0, sum('W') * 7 + sum('D') - 1);
  return days * DAY_SECONDS + sum('H') * 3600 + sum('m') * 60 + sum('S');
}

/** An interval or a `failure-timeout`, in milliseconds. It may also be in ISO 8601: `PT2M30S`. */
export function readInterval(text = ''): number | undefined {
  const seconds = readIsoSeconds(text);
  const milliseconds = seconds === undefined ? readMilliseconds(text) : seconds * 1000;
  return milliseconds === undefined ? undefined : Math.min(milliseconds, LONGEST_INTERVAL);
}
