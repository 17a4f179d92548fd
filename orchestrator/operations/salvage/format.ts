import { formatPosition, type Position } from '../../../schemas/position';
import type { MemberCopy } from '../../../schemas/salvage';
import { formatTable } from '../../core/terminal/print';
import type { Survey } from './decide/plan';

/** `stale` is said of a copy whose member does not run. */
function formatCopies({ copies, floor }: Survey, stale: string): string[] {
  const marked = floor?.positions ?? {};
  const held = copies.flatMap(({ databases }) => Object.entries(databases ?? {}));
  const keys = [...new Set([...Object.keys(marked), ...held.map(([key]) => key)])];
  const listPositions = (key: string): Position[] =>
    [marked[key], ...copies.map(({ databases }) => databases?.[key]?.position)].flatMap((at) => at ?? []);
  const isMixed = keys.some((key) => new Set(listPositions(key).map(({ history }) => history)).size > 1);
  const spell = (at: Position): string => formatPosition(at) + (isMixed ? ` of history ${at.history}` : '');
  const cell = ({ databases }: MemberCopy, key: string): string => {
    const copy = databases?.[key];
    if (!copy) return 'unknown';
    return copy.position ? spell(copy.position) : copy.kind === 'empty' ? 'EMPTY' : 'from before Baton';
  };
  const marks = keys.map((key) => marked[key]).map((at) => (at ? spell(at) : '-'));
  return formatTable([
    ['NODE', 'ROLE', ...keys.map((key) => key.toUpperCase())],
    ...copies.map((copy) => [
      copy.node,
      copy.role,
      ...keys.map((key) => cell(copy, key)),
      copy.databases && (copy.role === 'stopped' || copy.role === 'failed') ? stale : '',
    ]),
    ...(floor ? [['(floor)', '', ...marks, `held by ${floor.holders.join(', ') || 'no member'}`]] : []),
  ]);
}

export function formatSurvey(survey: Survey): string[] {
  const { resource, floor, awaited, best, chosen, losses } = survey;
  const lines = [
    `${resource} has no master, and no running member may be promoted.`,
    '',
    ...formatCopies(survey, 'as last reported'),
  ];
  if (!floor) lines.push('There is no floor.');
  if (awaited.length > 0) {
    const whom = awaited.map(({ node }) => node).join(floor ? ' or ' : ' and ');
    lines.push('', `To lose nothing, bring back ${whom}:`, ...awaited.map(({ mend }) => `  $ ${mend}`));
  }
  if (best !== null) lines.push('', `The best running copy is on ${best}.`);
  if (chosen === null) return lines;
  return [
    ...lines,
    '',
    `Promoting ${chosen} would lose${losses.length > 0 ? ':' : ' nothing that the positions show.'}`,
    ...losses.map(({ why }) => `  - ${why}`),
    'Positions do not count writes: one step may hold none, or many.',
  ];
}

export function formatRaftSurvey(survey: Survey): string[] {
  const { awaited, sources, losses } = survey;
  const lines = [
    'Where each database that has no majority ends on each member, as TERM.INDEX:',
    '',
    ...formatCopies(survey, ''),
  ];
  const origins = Object.entries(sources).map(([key, node]) => `${key} from ${node}`);
  if (origins.length === 0) return lines;
  if (awaited.length > 0)
    lines.push(
      '',
      `To lose nothing, bring back a majority. Away: ${awaited.map(({ node }) => node).join(', ')}.`,
    );
  return [
    ...lines,
    '',
    `A new cluster, with ${origins.join(' and ')}, would lose${losses.length > 0 ? ':' : ' no acknowledged write.'}`,
    ...losses.map(({ why }) => `  - ${why}`),
  ];
}
