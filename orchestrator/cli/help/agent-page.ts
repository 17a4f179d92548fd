import type { AgentDescription } from '../../../agents/node/profiles';
import { describeParameters } from '../../../schemas/parameter';
import { asSentence, formatPage, item, paragraph, section, seeAlso, verbatim } from './roff';

/** As resource-agents names its pages. */
export const nameAgentPage = ({ name }: AgentDescription): string => `ocf_baton_${name}`;

export function formatAgentPage(agent: AgentDescription, date: string): string {
  const parameters = describeParameters(agent.parameters);
  const promotable = agent.actions.some(({ name }) => name === 'promote');
  const synopsis = [
    `pcs resource create ID ocf:baton:${agent.name}`,
    ...parameters.filter((each) => each.required).map(({ name }) => `${name}=VALUE`),
    ...(promotable ? ['promotable notify=true'] : []),
  ];
  return formatPage({ name: nameAgentPage(agent), manual: 7, summary: agent.summary, date }, [
    section('SYNOPSIS'),
    verbatim(synopsis.join(' \\\n  ')),
    section('DESCRIPTION'),
    paragraph(agent.detail),
    section('PARAMETERS'),
    ...parameters.map(({ name, summary, detail, type, required, fallback }) => {
      const facts = [
        required ? 'required' : 'optional',
        type,
        fallback ? `default ${fallback}` : 'no default',
      ];
      return item(
        name,
        [asSentence(summary), ...(detail ? [detail] : []), `(${facts.join(', ')})`].join(' '),
      );
    }),
    section('ACTIONS'),
    ...agent.actions.map(({ name, role, timeout, interval }) =>
      item(
        role ? `${name} (${role})` : name,
        `Suggested timeout: ${timeout}s.${interval ? ` Suggested interval: ${interval}s.` : ''}`,
      ),
    ),
    ...seeAlso(['baton(1)', 'pcs(8)', 'ovsdb-server(1)']),
  ]);
}
