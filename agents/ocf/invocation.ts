const PREFIX = 'OCF_RESKEY_';
const DEFAULT_TIMEOUT = 20_000;

/** What the caller of an agent says through the environment. */
export interface Invocation {
  /** The primitive's id, without a clone instance's number. */
  resource: string;
  parameters: Record<string, string | undefined>;
  /** The node that attributes belong to. Absent when the agent is run by hand. */
  node: string | undefined;
  /** In a bundle: Pacemaker's own name for the container, under which it records this instance's actions. */
  guest: string | undefined;
  /** The instance runs in a guest, whose attributes do not go to its host. */
  lacksHostTarget: boolean;
  timeoutMilliseconds: number;
  isProbe: boolean;
  /** Of a recurring monitor: its interval, and whether it is the promoted role's. */
  intervalMilliseconds: number;
  expectsPromoted: boolean;
  /** Pacemaker before 2.0.5 takes the degraded exit code for a failure. */
  knowsDegraded: boolean;
  /** 0 forbids validate-all to look at the host. */
  checkLevel: number | undefined;
  cloneMax: number | undefined;
  promotedMax: number | undefined;
}

const readNumber = (text: string | undefined): number | undefined =>
  text !== undefined && /^\d+$/.test(text) ? Number(text) : undefined;

function isAtLeast(version: string | undefined, least: number[]): boolean {
  const parts = (version ?? '').split('.').map(Number);
  return (least.map((part, at) => (parts[at] ?? 0) - part).find((difference) => difference !== 0) ?? 0) >= 0;
}

export function readInvocation(environment: NodeJS.ProcessEnv): Invocation {
  const parameters = Object.fromEntries(
    Object.entries(environment)
      .filter(([name]) => name.startsWith(PREFIX))
      .map(([name, value]) => [name.slice(PREFIX.length), value]),
  );
  const meta = (name: string): string | undefined => parameters[`CRM_meta_${name}`] || undefined;
  const host = meta('container_attribute_target') === 'host' ? meta('physical_host') : undefined;
  return {
    resource: (environment.OCF_RESOURCE_INSTANCE || 'default').replace(/:\d+$/, ''),
    parameters,
    node: host ?? meta('on_node'),
    guest: host && meta('on_node'),
    lacksHostTarget: host === undefined && meta('physical_host') !== undefined,
    timeoutMilliseconds: readNumber(meta('timeout')) || DEFAULT_TIMEOUT,
    isProbe: !readNumber(meta('interval')),
    intervalMilliseconds: readNumber(meta('interval')) ?? 0,
    expectsPromoted: /^(promoted|master)$/i.test(meta('role') ?? ''),
    knowsDegraded: isAtLeast(parameters.crm_feature_set, [3, 6, 1]),
    checkLevel: readNumber(environment.OCF_CHECK_LEVEL ?? parameters.OCF_CHECK_LEVEL),
    cloneMax: readNumber(meta('clone_max')),
    promotedMax: readNumber(meta('promoted_max') ?? meta('master_max')),
  };
}
