import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readIfReadable } from '../system/files';

/** Where ovn-ctl puts things, so that ovn-nbctl, ovn-sbctl and ovn-appctl work unchanged. */
export interface OvnFolders {
  /** The script that these folders are of, by its own path. */
  ovnCtl: string;
  data: string;
  /** Whether the environment names `data`, so that no other place counts. */
  isDataGiven: boolean;
  run: string;
  log: string;
  settings: string;
  schemas: string;
}

export const OVN_DATABASES = [
  { key: 'nb', name: 'OVN_Northbound', title: 'Northbound', globalTable: 'NB_Global' },
  { key: 'sb', name: 'OVN_Southbound', title: 'Southbound', globalTable: 'SB_Global' },
] as const;

/** Where builds of OVN keep their databases. */
export const DATA_FOLDERS = ['/var/lib/ovn', '/etc/ovn', '/etc/openvswitch', '/var/lib/openvswitch'];

/** ovn-ctl takes its folders from a shell library beside it. While OVN was a part of Open vSwitch, that was ovs-lib. */
const LAYOUTS = {
  ovn: { library: 'ovn-lib', variable: 'OVN', name: 'ovn', data: '/var/lib/ovn' },
  ovs: { library: 'ovs-lib', variable: 'OVS', name: 'openvswitch', data: '/etc/openvswitch' },
};

/** A link that stands alone, as one left for an older path does, is followed. */
function findScripts(ovnCtl: string): string {
  const folder = dirname(ovnCtl);
  const isWhole = existsSync(schemaIn(dirname(folder), 'nb'));
  return isWhole || !existsSync(ovnCtl) ? folder : dirname(realpathSync(ovnCtl));
}

/**
 * The folders that the build of `ovnCtl` was configured with; the usual ones where its library is not there.
 * `environment` may move them with the variables that OVN's own scripts and tools honour.
 */
export function ovnFolders(
  environment: NodeJS.ProcessEnv,
  ovnCtl = '/usr/share/ovn/scripts/ovn-ctl',
): OvnFolders {
  const scripts = findScripts(ovnCtl);
  const has = ({ library }: { library: string }): boolean => existsSync(join(scripts, library));
  const isOld = !has(LAYOUTS.ovn) && (has(LAYOUTS.ovs) || basename(dirname(scripts)) === LAYOUTS.ovs.name);
  const { library, variable, name, data } = isOld ? LAYOUTS.ovs : LAYOUTS.ovn;
  const text = readIfReadable(join(scripts, library)) ?? '';

  const given = (part: string): string | undefined => environment[`${variable}_${part}`] || undefined;
  const find = (part: string): string | undefined =>
    given(part) ?? new RegExp(`^\\w+=\\$\\{${variable}_${part}-'(/[^'\\n]*)'\\}`, 'm').exec(text)?.[1];
  const settings = join(find('SYSCONFDIR') ?? '/etc', name);
  const builtData = /^\s*(?:ovn_)?dbdir='(\/[^'\n]*)'/m.exec(text)?.[1] ?? data;
  const above = dirname(scripts);
  const givenData = given('DBDIR') ?? (given('SYSCONFDIR') && settings);
  return {
    ovnCtl: join(scripts, 'ovn-ctl'),
    data: givenData ?? builtData,
    isDataGiven: givenData !== undefined,
    run: find('RUNDIR') ?? `/var/run/${name}`,
    log: find('LOGDIR') ?? `/var/log/${name}`,
    settings,
    // A tree that was unpacked elsewhere than it was built for has its schemas with it.
    schemas:
      given('PKGDATADIR') ?? (existsSync(schemaIn(above, 'nb')) ? above : (find('PKGDATADIR') ?? above)),
  };
}

export const databaseIn = (folder: string, key: string): string => join(folder, `ovn${key}_db.db`);

export const schemaIn = (folder: string, key: string): string => join(folder, `ovn-${key}.ovsschema`);

/** What ovn-ctl gives northd in place of the two local sockets, if the operator has written that down. */
export function readNorthdOptions({ settings }: OvnFolders): string[] | undefined {
  const text = readIfReadable(join(settings, 'ovn-northd-db-params.conf'));
  return text?.replace(/(^|\s)#.*/g, '').match(/\S+/g) ?? undefined;
}
