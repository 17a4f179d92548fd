import { readCib } from '../../backends/pacemaker/cib';
import { findResource } from '../../backends/pacemaker/resource';
import { CommandError, Exit } from '../../core/exit';
import { planController } from './controller';
import type { Primitive, Settings } from './parts';
import { readSettings, type SetupOptions } from './settings';

export const DEFAULT_RESOURCE = 'ovndb_servers';

export interface PlanOptions extends Partial<SetupOptions> {
  controller?: boolean;
  controllerParam?: string[];
  print?: boolean;
}

/** What `baton setup` is to create. Without `databases`, their resource exists. */
export interface Plan {
  resource: string;
  databases?: Settings;
  controller?: Primitive;
}

export async function makePlan(options: PlanOptions): Promise<Plan> {
  const { masterIp, controller, controllerParam, vip = true } = options;
  if (controllerParam && !controller)
    throw new CommandError(Exit.usage, '--controller-param needs --controller');
  if (masterIp !== undefined) {
    const databases = readSettings({
      ...options,
      masterIp,
      vip,
      resource: options.resource ?? DEFAULT_RESOURCE,
    });
    const resource = databases.id;
    return {
      resource,
      databases,
      controller: controller ? planController(resource, controllerParam) : undefined,
    };
  }
  if (
    !controller ||
    !vip ||
    (options.cidrNetmask ?? options.nic ?? options.manageNorthd ?? options.param) !== undefined
  )
    throw new CommandError(Exit.usage, "required option '--master-ip <ip>' not specified");
  // With the resource named, --print needs no cluster.
  const named = options.print ? options.resource : undefined;
  const resource = named ?? findResource(await readCib(), options.resource).id;
  return { resource, controller: planController(resource, controllerParam) };
}
