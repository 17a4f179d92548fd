import { dirname, join } from 'node:path';

/** Where ovn-ctl puts things, so that ovn-nbctl, ovn-sbctl and ovn-appctl work unchanged. */
export interface OvnFolders {
  data: string;
  run: string;
  log: string;
}

export const OVN_DATABASES = [
  { key: 'nb', name: 'OVN_Northbound', title: 'Northbound', globalTable: 'NB_Global' },
  { key: 'sb', name: 'OVN_Southbound', title: 'Southbound', globalTable: 'SB_Global' },
] as const;

export const installedSchemaFile = (ovnCtl: string, key: string): string =>
  join(dirname(dirname(ovnCtl)), `ovn-${key}.ovsschema`);

/** `environment` may move folders with the variables that OVN's own scripts and tools honour. */
export function ovnFolders(environment: NodeJS.ProcessEnv): OvnFolders {
  return {
    data: environment.OVN_DBDIR ?? '/var/lib/ovn',
    run: environment.OVN_RUNDIR ?? '/var/run/ovn',
    log: environment.OVN_LOGDIR ?? '/var/log/ovn',
  };
}
