import { describeParameters } from '../../schemas/parameter';
import { element, type Markup } from '../lib/system/xml';
import { BATON_VERSION } from '../lib/system/version';
import type { AgentDescription } from './agent';

function describe(summary: string, detail: string | undefined): Markup[] {
  return [
    element('longdesc', { lang: 'en' }, detail ? `${summary}. ${detail}` : `${summary}.`),
    element('shortdesc', { lang: 'en' }, summary),
  ];
}

/** Stays within what both OCF 1.1 and the 1.0 DTD, which ocf-tester checks against, allow. */
export function formatMetaData(agent: AgentDescription): string {
  const parameters = describeParameters(agent.parameters).map((parameter) =>
    element(
      'parameter',
      { name: parameter.name, required: Number(parameter.required) },
      ...describe(parameter.summary, parameter.detail),
      element('content', { type: parameter.type, default: parameter.fallback }),
    ),
  );
  const actions = agent.actions.map(({ name, timeout, interval, role }) =>
    element('action', { name, timeout: `${timeout}s`, interval: interval && `${interval}s`, role }),
  );
  const root = element(
    'resource-agent',
    { name: agent.name, version: BATON_VERSION },
    element('version', {}, '1.1'),
    ...describe(agent.summary, agent.detail),
    element('parameters', {}, ...parameters),
    element('actions', {}, ...actions),
  );
  return `<?xml version="1.0"?>\n<!DOCTYPE resource-agent SYSTEM "ra-api-1.dtd">\n${root.xml}\n`;
}
