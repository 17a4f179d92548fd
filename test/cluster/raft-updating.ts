// What the tests of updates on RAFT ask of the lab. They ask the servers themselves, and not Baton.
import { expect } from 'vitest';
import { OVN_DATABASES } from '../../agents/lib/ovsdb/ovn-layout';
import { identifyClustered } from '../../orchestrator/backends/raft/decide/node-answer';
import type { Lab } from '../../orchestrator/lab/lab';
import { awaitRaft } from '../../orchestrator/lab/raft';
import type { Release } from '../../orchestrator/lab/release';
import { UpdateEvent } from '../../schemas/update-event';
import { sh } from './steps';

/** Installs a release as Debian's package does: it restarts the units, and the founder's ovn-ctl would convert. */
export const stagePackage = (lab: Lab, name: string, release: Release) =>
  `${lab.stageRelease(name, release)} && systemctl restart ovn-ovsdb-server-nb ovn-ovsdb-server-sb`;

/** A health command that passes while the Southbound has the version of `release`. */
export const stillOn = ({ sb }: Release) =>
  `[ "$(ovsdb-client get-schema-version unix:/run/ovn/ovnsb_db.sock OVN_Southbound)" = ${sb.schema.version} ]`;

export async function expectLive(lab: Lab, release: Release, nodes = lab.nodes) {
  await awaitRaft(lab, nodes);
  for (const node of nodes) {
    for (const { key, name } of OVN_DATABASES) {
      const live = await sh(lab, node, `ovsdb-client get-schema unix:/run/ovn/ovn${key}_db.sock ${name}`);
      expect(identifyClustered(live), `${key} on ${node}`).toEqual(identifyClustered(release[key].text));
    }
  }
}

export const askStatus = (lab: Lab, node: string) =>
  sh(
    lab,
    node,
    OVN_DATABASES.map(
      ({ key, name }) => `ovs-appctl -t /run/ovn/ovn${key}_db.ctl cluster/status ${name}`,
    ).join('\n'),
  );

/** No hold, no kept command, no raised timer and no ghost voter. */
export async function expectNothingLeft(lab: Lab, timer = 1000) {
  for (const node of lab.nodes) {
    const folders = '/usr/local/sbin /lib/lsb/init-functions.d';
    expect(
      await sh(
        lab,
        node,
        `grep -rls baton-hold ${folders} || ls /var/lib/baton/commands-* 2>/dev/null || true`,
      ),
      node,
    ).toBe('');
    const said = await askStatus(lab, node);
    expect(said.match(/^Election timer: .*/gm), node).toEqual(
      OVN_DATABASES.map(() => `Election timer: ${timer}`),
    );
    expect(said.match(/^ +\w{4} \(\w{4} at /gm), said).toHaveLength(OVN_DATABASES.length * lab.nodes.length);
  }
}

export const readEvents = (said: string) =>
  said.split('\n').flatMap((line) => (line.startsWith('{') ? UpdateEvent.parse(JSON.parse(line)) : []));

/** One field of each event of a kind. */
export const listFields = (said: string, event: string, field: string) =>
  readEvents(said).flatMap((each) => (each.event === event ? [each[field]] : []));
