import { listPrimitives } from '../../../agents/lib/cib/resources';
import { CONTROLLER } from '../../../agents/node/profiles';
import { ControllerParameters } from '../../../schemas/controller-parameters';
import { parseParameters } from '../../../schemas/parameter';
import type { Cib } from '../../backends/pacemaker/cib';
import {
  buildPrimitive,
  listPairs,
  type Operation,
  type Part,
  PRIMITIVE_META,
} from '../../backends/pacemaker/configuration';
import { listResources, readNodeParameters } from '../../backends/pacemaker/resource';
import { CommandError, Exit } from '../../core/exit';
import { conflict, refuseDifferences } from './conflicts';
import { readPairOptions } from './settings';

export const CONTROLLER_AGENT = { class: 'ocf', provider: 'baton', type: CONTROLLER.name } as const;

/** Two controllers only take a snapshot too many, so a stop that fails must not get a member's node fenced. */
export const CONTROLLER_OPERATIONS: Operation[] = CONTROLLER.actions
  .filter(({ name }) => ['start', 'stop', 'monitor'].includes(name))
  .map((action) => (action.name === 'stop' ? { ...action, onFail: 'ignore' } : action));

/** It is tied to no other resource: it must outlive the members to report on them, and weigh on no promotion. */
export const CONTROLLER_META = {
  ...PRIMITIVE_META,
  'migration-threshold': '3',
  'resource-stickiness': '100',
};

export interface ControllerPlan {
  id: string;
  parameters: { resource: string } & Record<string, string>;
}

/** `pairs` are what `--controller-param` gave. */
export function planController(resource: string, pairs: string[] = []): ControllerPlan {
  const known = Object.keys(ControllerParameters.shape).filter((name) => name !== 'resource');
  const parameters = { resource, ...readPairOptions('--controller-param', pairs, known) };
  const parsed = parseParameters(ControllerParameters, parameters);
  if (!parsed.ok) throw new CommandError(Exit.usage, parsed.errors.join('; '));
  return { id: `${resource}-controller`, parameters };
}

function interpret(typed: Record<string, string>): Record<string, unknown> {
  const parsed = parseParameters(ControllerParameters, typed);
  return parsed.ok ? parsed.value : typed;
}

/** The controller, unless the CIB has it. Refuses if it has one with other settings. */
export function findMissingController(cib: Cib, { id, parameters }: ControllerPlan): Part[] {
  const { resource } = parameters;
  const names = [undefined, resource, listResources(cib).find((each) => each.id === resource)?.parent.id];
  const wanted = interpret(parameters);
  const present = listPrimitives(cib)
    .filter(({ provider, type }) => provider === CONTROLLER_AGENT.provider && type === CONTROLLER_AGENT.type)
    .map((primitive) => ({ id: primitive.id, typed: readNodeParameters(cib, primitive) }));
  const own = present.find(({ typed }) => names.includes(typed.resource));
  if (own) {
    refuseDifferences(own.id, interpret({ ...own.typed, resource }), wanted);
    return [];
  }
  const rival = present.find(
    ({ typed }) => wanted.metrics_port !== 0 && interpret(typed).metrics_port === wanted.metrics_port,
  );
  if (rival)
    throw conflict(
      `${rival.id} serves metrics on the same port; choose another with --controller-param metrics_port=PORT`,
    );
  return [
    {
      kind: 'controller',
      section: 'resources',
      ids: [id],
      summary: `${id}: the controller, on one node, with ${listPairs(parameters)}`,
      definition: buildPrimitive(
        cib,
        { id, ...CONTROLLER_AGENT },
        parameters,
        CONTROLLER_OPERATIONS,
        CONTROLLER_META,
      ),
    },
  ];
}
