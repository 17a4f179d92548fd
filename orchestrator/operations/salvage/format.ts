import { formatPosition, type Position } from '../../../schemas/position';
import type { MemberCopy } from '../../../schemas/salvage';
import { formatTable } from '../../core/terminal/print';
import type { Survey } from './decide/plan';

function formatCopies({ copies, floor }: Survey): string[] {
  const marked = floor?.positions ?? {};
  const held = copies.flatMap(({ databases }) => Object.entries(databases ?? {}));
  const keys = [...new Set([...Object.keys(marked), ...held.map(([key]) => key)])];
  const positions = [...Object.values(marked), ...held.flatMap(([, { position }]) => position ?? [])];
  const histories = new Set(positions.map(({ history }) => history));
  const spell = (at: Position): string =>
    formatPosition(at) + (histories.size > 1 ? ` of history ${at.history}` : '');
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
      copy.databases && (copy.role === 'stopped' || copy.role === 'failed') ? 'as last reported' : '',
    ]),
    ...(floor ? [['(floor)', '', ...marks, `held by ${floor.holders.join(', ') || 'no member'}`]] : []),
  ]);
}

export function formatSurvey(survey: Survey): string[] {
  const { resource, floor, awaited, best, chosen, losses } = survey;
  const lines = [
    `${resource} has no master, and no running member may be promoted.`,
    '',
    ...formatCopies(survey),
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
