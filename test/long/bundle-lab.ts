// A Podman bundle on the lab, configured as TripleO did. Its images are made of the nodes' own files.
import { copyFileSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { SHARED } from '../../orchestrator/lab/layout';
import { OVN_LEDGER } from '../../orchestrator/lab/ledger/databases';
import { startLedger } from '../../orchestrator/lab/ledger/ledger';
import { PODMAN_CONTAINERS } from '../../schemas/image';

export const BUNDLE = 'ovn-dbs-bundle';
export const TAG = 'localhost/ovn:pcmklatest';
/** On a host: both the database folder and the run folder of its container. */
export const FOLDER = '/var/lib/openvswitch/ovn';

/** On a host: its container's /var/log. */
export const LOGS = '/var/log/ovn/bundle';

const WORK = `${SHARED}/bundle`;
/** Overlays cannot lie on the node's own /var, so the hub's memory is mounted here. */
const STORE = '/var/lib/containers/storage';

const PROGRAMS =
  `sh bash env cat cut tr sed awk grep egrep head tail sort uniq wc expr test true false id date sleep seq
  ls ln cp mv rm mkdir rmdir touch chmod chown stat dirname basename readlink mktemp uname which flock getopt logger nice
  ps pidof kill timeout tee find xargs install hostname getent ip df sha256sum run-parts tty diff cmp
  ovsdb-server ovsdb-tool ovsdb-client ovs-appctl ovn-appctl ovn-nbctl ovn-sbctl ovn-northd
  cibadmin crm_node crm_attribute crm_master crm_resource attrd_updater`.replace(/\s+/g, ' ');

const run = async (lab: Lab, node, script: string) => (await lab.exec(node, ['sh', '-ec', script])).stdout;
const onAll = (lab: Lab, script: string) => Promise.all(lab.nodes.map((node) => run(lab, node, script)));

/** Debian's pacemaker-remote conflicts with pacemaker, so it is only unpacked, into the image. */
async function fetchRemoted(lab: Lab) {
  const { stdout: version } = await execa('dpkg-query', ['--show', '--showformat=${Version}', 'pacemaker']);
  const cwd = mkdtempSync(join(tmpdir(), 'baton-remoted-'));
  try {
    await execa('apt-get', ['download', `pacemaker-remote=${version}`], { cwd });
    copyFileSync(join(cwd, readdirSync(cwd)[0]!), `${lab.locate('hub')}/root${WORK}/remoted.deb`);
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

const PACK = String.raw`
  cd ${WORK}
  with_libraries() { { printf '%s\n' "$@"; ldd "$@" 2>/dev/null | grep -o '/[^ ]*\.so[^ :]*'; } | sed -E 's,^/(s?bin|lib|lib64)/,/usr/\1/,' | sort -u; }
  mkdir -p root/etc root/tmp root/run root/var/log root/var/lib/pacemaker
  dpkg-deb --extract remoted.deb deb
  install -D deb/usr/sbin/pacemaker-remoted root/usr/sbin/pacemaker-remoted
  for folder in bin sbin lib lib64; do ln -s usr/$folder root/$folder; done
  ln -s ../run root/var/run
  # On the host's network, the abstract sockets' names are taken.
  install -D -m 644 /dev/null root/etc/libqb/force-filesystem-sockets
  grep -E '^(root|hacluster):' /etc/passwd > root/etc/passwd
  grep -E '^(root|haclient):' /etc/group > root/etc/group
  # As a container's first process, pacemaker-remoted ignores SIGTERM, and every stop would take 10 s.
  printf '#!/bin/sh\ntrap "exit 0" TERM\nPCMK_logfile=/var/log/pacemaker.log pacemaker-remoted &\nwait $!\n' > root/usr/sbin/start
  chmod 755 root/usr/sbin/start
  tar -cf stock.tar -C root .
  with_libraries $(for name in ${PROGRAMS}; do which $name; done) /usr/lib/pacemaker/pacemaker-execd > files
  tar -rhf stock.tar --hard-dereference -T files /usr/share/ovn /usr/share/openvswitch/scripts /usr/share/pacemaker \
    /usr/lib/ocf/lib/heartbeat /usr/lib/ocf/resource.d/ovn /usr/lib/lsb 2>/dev/null
  mkdir baton
  node=$(sed -n "s/^node='\(.*\)'/\1/p" /usr/lib/ocf/resource.d/baton/ovndb-servers)
  with_libraries $node > files
  tar -chf baton/layer.tar -T files /usr/local/lib/baton /usr/lib/ocf/lib/baton /usr/lib/ocf/resource.d/baton 2>/dev/null
  tar -rf baton/layer.tar /usr/local/bin/baton 2>/dev/null
  if [ -e /usr/local/bin/node ]; then tar -rf baton/layer.tar /usr/local/bin/node 2>/dev/null; fi
  rm -r root deb
`;

const SET_UP_PODMAN = `
  mkdir -p /etc/containers ${STORE} ${WORK}/store-$(hostname) ${FOLDER} ${LOGS}
  mount -n --bind ${WORK}/store-$(hostname) ${STORE}
  mount -n -t tmpfs tmpfs /sys/fs/cgroup
  cat > /etc/containers/containers.conf <<END
[containers]
cgroups = "disabled"
default_ulimits = ["nofile=$(ulimit -n):$(ulimit -n)", "nproc=4096:4096"]
default_sysctls = []
log_driver = "k8s-file"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
runtime = "crun"
END
  printf '[storage]\\ndriver = "overlay"\\ngraphroot = "${STORE}"\\nrunroot = "/run/containers/storage"\\n' > /etc/containers/storage.conf
  install -m 640 -g haclient ${WORK}/authkey /etc/pacemaker/authkey
`;

/** Builds `name` on every node, as `from` with the layer in the folder of that name. Gives its id. */
async function addLayer(lab: Lab, name: string, from: string, step = 'ADD layer.tar /') {
  await run(
    lab,
    'n1',
    `mkdir -p ${WORK}/${name}; printf 'FROM ovn:${from}\\n${step}\\n' > ${WORK}/${name}/Containerfile`,
  );
  const ids = await onAll(
    lab,
    `podman build -q --pull=never --network=host --timestamp=0 -t ovn:${name} ${WORK}/${name}`,
  );
  return ids[0]!.slice(0, 12);
}

/** Gives every node the images `ovn:stock`, and `ovn:baton`, which adds Baton to it. Gives the latter's id. */
export async function loadImages(lab: Lab) {
  await run(lab, 'n1', `mkdir ${WORK}; head -c 256 /dev/urandom > ${WORK}/authkey`);
  await fetchRemoted(lab);
  await run(lab, 'n1', PACK);
  const path = 'PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin';
  await onAll(lab, `${SET_UP_PODMAN} podman import -q --change 'ENV ${path}' ${WORK}/stock.tar ovn:stock`);
  const id = await addLayer(lab, 'baton', 'stock');
  await run(lab, 'n1', `rm ${WORK}/stock.tar ${WORK}/baton/layer.tar`);
  return id;
}

/** `ovn:baton` with the schemas of another release. */
export async function addRelease(lab: Lab, name: string, release, from = 'baton') {
  const install = lab.stageRelease(name, release).replace(/ \S+$/, ` ${WORK}/${name}`);
  await run(lab, 'n1', `mkdir ${WORK}/${name}; ${install}`);
  return addLayer(lab, name, from, 'COPY *.ovsschema /usr/share/ovn/');
}

/** An image that differs from `from` in one file, which nothing reads. */
export const addRebuild = (lab: Lab, name: string, from: string) =>
  addLayer(lab, name, from, 'COPY Containerfile /etc/rebuilt');

/** An image whose OVN was built to keep its databases in /etc/ovn. */
export async function addDataInEtc(lab: Lab, name: string, from: string) {
  const library = '/usr/share/ovn/scripts/ovn-lib';
  await run(
    lab,
    'n1',
    `mkdir ${WORK}/${name}; sed 's,/var/lib/ovn,/etc/ovn,' ${library} > ${WORK}/${name}/ovn-lib`,
  );
  return addLayer(lab, name, from, `COPY ovn-lib ${library}`);
}

/** An image whose container ends at once. */
export const addBroken = (lab: Lab, name: string, from: string) =>
  addLayer(lab, name, from, 'COPY Containerfile /usr/sbin/pacemaker-remoted');

export const retag = (name: string) => `podman tag ovn:${name} ${TAG}`;

/** The image that each node's member reports. */
export async function imagesOf(lab: Lab) {
  const query = 'attrd_updater --query --name baton-report-ovndb_servers --node $(hostname)';
  return (await onAll(lab, query)).map((report) => /"image":"([\w-]+)"/.exec(report)?.[1]);
}

/** The floating tag points at `image`. With `listed`, Podman's list of containers is mapped. */
export async function createBundle(
  lab: Lab,
  provider: 'ovn' | 'baton',
  image: string,
  listed = false,
  folders = ['/var/lib/ovn', '/etc/ovn'],
) {
  await onAll(lab, retag(image));
  const maps = [
    ...[...folders, '/run/ovn', '/run/openvswitch'].map((target) => [FOLDER, target, 'rw']),
    [LOGS, '/var/log', 'rw'],
    ...(listed ? [[`${STORE}/overlay-containers/containers.json`, PODMAN_CONTAINERS, 'ro']] : []),
  ];
  const pairs = (tag: string, id: string, values: object) =>
    `<${tag} id="${id}">${Object.entries(values)
      .map(([name, value]) => `<nvpair id="${id}-${name}" name="${name}" value="${value}"/>`)
      .join('')}</${tag}>`;
  const timeouts = { start: 200, stop: 200, promote: 50, demote: 50, notify: 20 };
  const invite = (rsc: string) => `
    <rsc_location id="location-${rsc}" rsc="${rsc}" resource-discovery="exclusive">
      <rule id="location-${rsc}-rule" score="0">
        <expression id="location-${rsc}-role" attribute="ovn-dbs-role" operation="eq" value="true"/>
      </rule>
    </rsc_location>`;
  const xml = `<configuration><resources>
    <bundle id="${BUNDLE}">
      <podman image="${TAG}" network="host" options="--cap-add=NET_RAW" replicas="${lab.nodes.length}" promoted-max="1" run-command="/usr/sbin/start"/>
      <network control-port="3125"/>
      <storage>${maps.map(([source, target, options], at) => `<storage-mapping id="map-${at}" source-dir="${source}" target-dir="${target}" options="${options}"/>`).join('')}</storage>
      <primitive id="ovndb_servers" class="ocf" provider="${provider}" type="ovndb-servers">
        ${pairs('instance_attributes', 'ovndb-parameters', { master_ip: lab.vip, manage_northd: 'yes', inactive_probe_interval: 180000 })}
        ${pairs('meta_attributes', 'ovndb-meta', { 'container-attribute-target': 'host', notify: true })}
        <operations>
          ${Object.entries(timeouts)
            .map(
              ([name, timeout]) =>
                `<op id="ovndb-${name}" name="${name}" interval="0s" timeout="${timeout}s"/>`,
            )
            .join('')}
          <op id="ovndb-monitor-master" name="monitor" role="Promoted" interval="10s" timeout="60s"/>
          <op id="ovndb-monitor-backup" name="monitor" role="Unpromoted" interval="30s" timeout="60s"/>
        </operations>
      </primitive>
    </bundle>
    <primitive id="vip" class="ocf" provider="heartbeat" type="IPaddr2">
      ${pairs('instance_attributes', 'vip-parameters', { ip: lab.vip, cidr_netmask: lab.prefixLength })}
      ${pairs('meta_attributes', 'vip-meta', { 'resource-stickiness': 'INFINITY' })}
    </primitive>
  </resources><constraints>
    ${invite(BUNDLE)}${invite('vip')}
    <rsc_colocation id="vip-with-master" rsc="vip" with-rsc="${BUNDLE}" with-rsc-role="Promoted" score="INFINITY"/>
    <rsc_order id="promote-then-vip" first="${BUNDLE}" first-action="promote" then="vip" then-action="start" kind="Optional"/>
  </constraints></configuration>`;
  await onAll(
    lab,
    'mkdir -p /var/log/ovn/bundle/ovn; crm_attribute --node $(hostname) --name ovn-dbs-role --update true',
  );
  await lab.exec('n1', ['cibadmin', '--modify', '--allow-create', '--xml-pipe'], { input: xml });
}

/** The audit finds the sockets in the hosts' folder. */
export async function ledgerForBundle(lab: Lab) {
  const databases = Object.values(OVN_LEDGER).map((each) => ({
    ...each,
    socket: `${FOLDER}/ovn${each.key}_db.sock`,
  }));
  const ledger = await startLedger(lab, { databases });
  onTestFinished(() => ledger.stop());
  await ledger.progress();
  return ledger;
}
