import type { Cib } from '../../../agents/lib/cib/cib';
import { listPrimitives } from '../../../agents/lib/cib/resources';
import { CONTROLLER } from '../../../agents/node/profiles';
import { ControllerParameters } from '../../../schemas/controller-parameters';
import { AGENT } from '../../../schemas/names';
import { requireParameters } from '../../backends/pacemaker/databases';
import { PRIMITIVE_META } from '../../backends/pacemaker/defaults';
import { listResources, readNodeParameters } from '../../backends/pacemaker/resource';
import { conflict, normalise, refuseDifferences } from './conflicts';
import { buildResource, type Part, type Primitive } from './parts';
import { readPairOptions } from './settings';

/** `pairs` are what `--controller-param` gave. */
export function planController(resource: string, pairs: string[] = []): Primitive {
  const known = Object.keys(ControllerParameters.shape).filter((name) => name !== 'resource');
  const parameters = { resource, ...readPairOptions('--controller-param', pairs, known) };
  requireParameters(ControllerParameters, parameters);
  return {
    id: `${resource}-controller`,
    agent: { ...AGENT, type: CONTROLLER.name },
    parameters,
    // It is tied to no other resource: it must outlive the members to report on them, and weigh on no promotion.
    meta: { ...PRIMITIVE_META, 'migration-threshold': '3', 'resource-stickiness': '100' },
    // Two controllers only take a snapshot too many, so a stop that fails must not get a member's node fenced.
    operations: CONTROLLER.actions
      .filter(({ name }) => ['start', 'stop', 'monitor'].includes(name))
      .map((action) => (action.name === 'stop' ? { ...action, onFail: 'ignore' } : action)),
  };
}

/** The controller, unless the CIB has it. Refuses if it has one with other settings. */
export function findMissingController(cib: Cib, resource: string, controller: Primitive): Part[] {
  const { agent, parameters } = controller;
  const names = [undefined, resource, listResources(cib).find((each) => each.id === resource)?.parent.id];
  const wanted = normalise(ControllerParameters, parameters);
  const present = listPrimitives(cib)
    .filter(({ provider, type }) => provider === agent.provider && type === agent.type)
    .map((primitive) => ({ id: primitive.id, typed: readNodeParameters(cib, primitive) }));
  const own = present.find(({ typed }) => names.includes(typed.resource));
  if (own) {
    refuseDifferences(own.id, normalise(ControllerParameters, { ...own.typed, resource }), wanted);
    return [];
  }
  const rival = present.find(
    ({ typed }) =>
      wanted.metrics_port !== 0 &&
      normalise(ControllerParameters, typed).metrics_port === wanted.metrics_port,
  );
  if (rival)
    throw conflict(
      `${rival.id} serves metrics on the same port; choose another with --controller-param metrics_port=PORT`,
    );
  return [buildResource(cib, 'controller', controller, 'the controller, on one node')];
}
