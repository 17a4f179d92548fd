import { OVN_DATABASES } from '../../agents/lib/ovsdb/ovn-layout';
import { identifySchema, parseSchema } from '../../schemas/ovsdb-schema';
import type { Lab } from '../lab/lab';
import { HUB } from '../lab/layout';
import type { Release } from '../lab/release';
import type { Terminal } from './scenario';

const SWITCH = 'after-the-update';

/** A RAFT cluster drops `ephemeral` from the schema that it is given. */
const identify = ({ raft }: Lab, text: string): string =>
  identifySchema(parseSchema(raft ? text.replace(/("ephemeral"\s*:\s*)true/g, '$1false') : text)).hash;

/** Whether clients get the schemas of `release`. */
export async function isServed(lab: Lab, release: Release): Promise<boolean> {
  for (const { key, name } of OVN_DATABASES) {
    const argv = ['ovsdb-client', '--timeout=10', ...lab.keyOptions, 'get-schema', lab.remote(key), name];
    const { failed, stdout } = await lab.exec(HUB, argv, { reject: false });
    if (failed || identify(lab, stdout) !== identify(lab, release[key].text)) return false;
  }
  return true;
}

/** Whether a new switch gets from the Northbound to the Southbound. */
export async function showNorthdWorking({ lab, show }: Terminal): Promise<boolean> {
  const add = ['ovn-nbctl', `--db=${lab.remote('nb')}`, '--timeout=20', '--wait=sb', 'ls-add', SWITCH];
  if (!(await show(HUB, add))) return false;
  const sbctl = ['ovn-sbctl', `--db=${lab.remote('sb')}`, '--timeout=10'];
  return show(HUB, [...sbctl, 'get', 'Datapath_Binding', SWITCH, 'external_ids']);
}
