import { element, type Markup, xpathText } from '../system/xml';
import { defineOperation, definePair, type Definition, type OperationSettings } from './definitions';
import { defineRecords } from './records';

// cibadmin's arguments, for the changes that are made whatever else has changed, and so need no patch.

const withXml = (args: string[], { xml }: Markup): string[] => [
  ...args,
  '--xml-text',
  xml.replaceAll('\n', ''),
];

/** Sets the attributes that it names, and adds the children that are missing. */
const modify = (target: Markup): string[] => withXml(['--modify'], target);

export const toSetValue = (id: string, value: string): string[] => modify(element('nvpair', { id, value }));

export const toSetScore = ({ kind, id }: { kind: string; id: string }, score: string): string[] =>
  modify(element(kind, { id, score }));

export const toChangeOperation = (
  id: string,
  settings: { enabled?: string; interval?: string; timeout?: string },
): string[] => modify(element('op', { id, ...settings }));

export const toAddOperation = (resource: string, settings: OperationSettings): string[] =>
  modify(element('primitive', { id: resource }, element('operations', {}, defineOperation(settings))));

export const toMakePromotable = (bundle: string, engine: string): string[] =>
  modify(element('bundle', { id: bundle }, element(engine, { 'promoted-max': '1' })));

export const toAddConstraint = (constraint: Definition): string[] =>
  withXml(['--create', '--scope', 'constraints'], constraint);

export const toAddConstraints = (constraints: Definition[]): string[] =>
  withXml(['--modify', '--scope', 'constraints'], element('constraints', {}, ...constraints));

export const toReplaceConstraint = (constraint: Definition): string[] => withXml(['--replace'], constraint);

export const toDeleteConstraint = (kind: 'location' | 'colocation' | 'order', id: string): string[] =>
  withXml(['--delete'], element(`rsc_${kind}`, { id }));

/** One that is already gone is no error. */
export function toDeleteLocations(ids: string[]): string[] {
  const which = ids.map((id) => `@id=${xpathText(id)}`).join(' or ');
  return ['--delete-all', '--force', '--xpath', `/cib/configuration/constraints/rsc_location[${which}]`];
}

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

/** The resource's other records stay as they are. */
export const toStoreRecord = (resource: string, name: string, text: string): string[] =>
  withXml(['--modify', '--allow-create', '--scope=resources'], defineRecords(resource, { [name]: text }));

/** What it prints is only good for telling whether the record has changed. */
export const toQueryRecord = (name: string): string[] => [
  '--query',
  '--xpath',
  `//configuration/resources/template/*/nvpair[@name=${xpathText(name)}]`,
];

/** Deletes the resource's last failure on `node`, if that is a degraded monitor. */
export function toClearDegraded(resource: string, node: string): string[] {
  const result = `lrm_rsc_op[@id=${xpathText(`${resource}_last_failure_0`)}][@rc-code="190" ]`;
  return ['--delete', '--xpath', `//node_state[@uname=${xpathText(node)}]//${result}`];
}

/** Like any change, it goes round Corosync's ring. */
export const TO_CHANGE_NOTHING = ['--delete', '--xpath', '/cib/status/baton-nothing'];
