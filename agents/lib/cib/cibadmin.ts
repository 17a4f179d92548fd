import { xpathText } from '../system/xml';
import { defineRecords } from './records';

// cibadmin's arguments, for the changes that are made whatever else has changed, and so need no patch.

/** One that is already gone is no error. */
export function toDeleteLocations(ids: string[]): string[] {
  const which = ids.map((id) => `@id=${xpathText(id)}`).join(' or ');
  return ['--delete-all', '--force', '--xpath', `/cib/configuration/constraints/rsc_location[${which}]`];
}

/** The resource's other records stay as they are. */
export const toStoreRecord = (resource: string, name: string, text: string): string[] => [
  '--modify',
  '--allow-create',
  '--scope=resources',
  '--xml-text',
  defineRecords(resource, { [name]: text }).xml,
];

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
