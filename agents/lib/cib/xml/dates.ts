import { select, type XmlElement } from '../../system/xml';

// The dates of Pacemaker's rules. One without a zone is in local time.

const DAY = 86_400_000;
const DATE =
  /^(\d{4})-?(?:(\d\d)-?(\d\d)|(\d{3})|W(\d\d)-?(\d))(?:[T ]\s*(\d\d)(?::?(\d\d))?(?::?(\d\d))?)?\s*(Z|[+-]\d\d(?::?\d\d)?)?$/;

/** From 1 for Monday. */
const weekdayOf = (day: Date): number => day.getUTCDay() || 7;

/** A calendar, ordinal or week date of ISO 8601. NaN for other text. */
function readDate(text: string): number {
  const [
    ,
    year,
    month = '1',
    day,
    ordinal,
    week,
    weekday,
    hours = '00',
    minutes = '00',
    seconds = '00',
    zone = '',
  ] = DATE.exec(text.trim()) ?? [];
  if (year === undefined) return NaN;
  // The fourth of January is always in the first week.
  const inWeeks = Number(week) * 7 + Number(weekday) - weekdayOf(new Date(`${year}-01-04`)) - 3;
  const date = new Date(Date.UTC(Number(year), Number(month) - 1, Number(day ?? ordinal ?? inWeeks)));
  const offset = zone.replace(
    /^([+-]\d\d):?(\d\d)?$/,
    (_, whole: string, part?: string) => `${whole}:${part ?? '00'}`,
  );
  return Date.parse(`${date.toISOString().slice(0, 10)}T${hours}:${minutes}:${seconds}${offset}`);
}

function addDuration(start: number, { attributes }: XmlElement): number {
  const count = (unit: string): number => Number(attributes[unit] ?? 0);
  const date = new Date(start);
  date.setMonth(date.getMonth() + count('years') * 12 + count('months'));
  const hours = (count('weeks') * 7 + count('days')) * 24 + count('hours');
  return date.getTime() + ((hours * 60 + count('minutes')) * 60 + count('seconds')) * 1000;
}

function readCalendar(time: number): Record<string, number> {
  const now = new Date(time);
  const day = new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate()));
  const ordinalOf = (date: Date): number => (date.getTime() - Date.UTC(date.getUTCFullYear(), 0, 0)) / DAY;
  // A week belongs to the year of its Thursday.
  const thursday = new Date(day.getTime() + (4 - weekdayOf(day)) * DAY);
  return {
    years: now.getFullYear(),
    months: now.getMonth() + 1,
    monthdays: now.getDate(),
    hours: now.getHours(),
    minutes: now.getMinutes(),
    seconds: now.getSeconds(),
    yeardays: ordinalOf(day),
    weekdays: weekdayOf(day),
    weekyears: thursday.getUTCFullYear(),
    weeks: Math.ceil(ordinalOf(thursday) / 7),
  };
}

function matchCalendar({ attributes }: XmlElement, now: number): boolean | undefined {
  const fits = Object.entries(readCalendar(now)).every(([field, actual]) => {
    const [low = '', high = low] = (attributes[field] ?? '').trim().split('-');
    return actual >= Number(low) && actual <= Number(high || Infinity);
  });
  return fits && 'moon' in attributes ? undefined : fits;
}

/** With `lasting`, undefined unless the answer is the same from `now` on. Also for a date that cannot be read. */
export function matchDate(expression: XmlElement, now: number, lasting: boolean): boolean | undefined {
  const { operation, start, end } = expression.attributes;
  const [calendar] = select(expression, 'date_spec');
  if (calendar) return lasting ? undefined : matchCalendar(calendar, now);
  if ((start ?? end) === undefined) return undefined;
  const [duration] = select(expression, 'duration');
  const from = start === undefined || operation === 'lt' ? -Infinity : readDate(start);
  const open = duration && start !== undefined ? addDuration(from, duration) : Infinity;
  const to = end === undefined || operation === 'gt' ? open : readDate(end);
  if (Number.isNaN(from) || Number.isNaN(to)) return undefined;
  if (now >= to) return false;
  return lasting && (now < from || to < Infinity) ? undefined : now >= from;
}
