import { escapeId } from '../../../../schemas/names';
import { element, type Markup } from '../../system/decide/markup';
import { defineOperation, definePair, type Definition, type OperationSettings } from './definitions';

// The cibadmin commands that doctor and status give an operator, each on one line.

const withXml = (args: string[], { xml }: Markup): string[] => [
  'cibadmin',
  ...args,
  '--xml-text',
  xml.replaceAll('\n', ''),
];

/** Sets the attributes that it names, and adds the children that are missing. */
const modify = (target: Markup): string[] => withXml(['--modify'], target);

export const toSetValue = (id: string, value: string): string[] => modify(element('nvpair', { id, value }));

export const toSetScore = ({ kind, id }: { kind: string; id: string }, score: string): string[] =>
  modify(element(kind, { id, score }));

export type OperationChanges = Partial<Record<'enabled' | 'interval' | 'timeout', string>>;

export const toChangeOperation = (id: string, changes: OperationChanges): string[] =>
  modify(element('op', { id, ...changes }));

export const toAddOperation = (resource: string, settings: OperationSettings): string[] =>
  modify(element('primitive', { id: resource }, element('operations', {}, defineOperation(settings))));

/** `owner` is an XPath. `--modify` would not do, since it cannot remove an `id-ref`. */
export const toReplaceOperations = (owner: string, list: Definition): string[] =>
  withXml(['--replace', '--xpath', `${owner}/operations`], list);

export const toAddTemplate = (template: Definition): string[] =>
  withXml(['--modify', '--scope', 'resources'], element('resources', {}, template));

export const toMakePromotable = (bundle: string, engine: string): string[] =>
  modify(element('bundle', { id: bundle }, element(engine, { 'promoted-max': '1' })));

export const toAddConstraint = (constraint: Definition): string[] =>
  withXml(['--create', '--scope', 'constraints'], constraint);

export const toAddConstraints = (constraints: Definition[]): string[] =>
  withXml(['--modify', '--scope', 'constraints'], element('constraints', {}, ...constraints));

export const toReplaceConstraint = (constraint: Definition): string[] => withXml(['--replace'], constraint);

export const toDeleteConstraint = (kind: 'location' | 'colocation' | 'order', id: string): string[] =>
  withXml(['--delete'], element(`rsc_${kind}`, { id }));

export const toDeleteRecord = (name: string): string[] =>
  withXml(['--delete'], element('nvpair', { id: escapeId(name) }));

export function toAddVip(id: string, address: string, constraints: Definition[]): string[] {
  const monitor = { id: `${id}-monitor`, name: 'monitor', interval: '10s', timeout: '20s' };
  const primitive = element(
    'primitive',
    { id, class: 'ocf', provider: 'heartbeat', type: 'IPaddr2' },
    element('instance_attributes', { id: `${id}-p` }, definePair(`${id}-ip`, 'ip', address)),
    element('operations', {}, defineOperation(monitor)),
  );
  const sections = [element('resources', {}, primitive), element('constraints', {}, ...constraints)];
  return withXml(['--modify', '--scope', 'configuration'], element('configuration', {}, ...sections));
}
