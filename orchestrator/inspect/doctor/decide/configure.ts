import type { Configuration } from './case';
import { findFreeId, type Mend, modify, run, setMeta, type Xml, xml } from './mend';

// The mends that depend on how the cluster is configured.

/** The id of the location constraint that lets `resource` run on `node` in an opt-in cluster. */
export const invitationId = (resource: string, node: string): string =>
  `${resource}-on-${node.replace(/[^\w.-]/g, '_')}`;

/** The location constraints that let `rsc` run on `nodes` in an opt-in cluster. */
export const buildInvitations = ({ ids }: Configuration, rsc: string, nodes: string[]): Xml[] =>
  nodes.map((node) =>
    xml('rsc_location', { id: findFreeId(invitationId(rsc, node), ids), rsc, node, score: '0' }),
  );

/** In one change. */
export function invite(configuration: Configuration, rsc: string, nodes: string[]): Mend {
  const constraints = xml('constraints', {}, ...buildInvitations(configuration, rsc, nodes));
  return run('cibadmin', '--modify', '--scope', 'constraints', '--xml-text', constraints);
}

/** crm_resource refuses to choose between two sets that have the name. */
export function overrideMeta(
  { rivalledMeta }: Configuration,
  resource: string,
  name: string,
  value: string,
): Mend {
  const pair = rivalledMeta.find((each) => each.resource === resource && each.name === name);
  return pair ? modify(xml('nvpair', { id: pair.id, value })) : setMeta(resource, name, value);
}
