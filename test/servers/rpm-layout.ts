// Server nodes that are laid out as OVN's RPM lays them out, with the units of its rhel/ folder.
import { copyFileSync, existsSync, mkdirSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import type { Lab } from '../../orchestrator/lab/lab';
import { STOCK_AGENT } from '../../orchestrator/lab/layout';
import { onAll, SERVER } from './servers';

const RHEL = join(dirname(SERVER), 'ovn-rhel');

/** apt gets lists of its own, so that the host's stay as they are. */
const FETCH = `
  work=$(mktemp -d "$1.XXXXXX"); trap 'rm -rf "$work"' EXIT; cd "$work"; mkdir -p lists/partial rhel
  mirror=\${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)}
  echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm main" >sources.list
  set -- -qq -o APT::Sandbox::User=root -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work"
  apt-get "$@" update
  apt-get "$@" source --download-only ovn
  tar -xf ovn_*.orig.tar.* -C rhel --strip-components=2 --wildcards --no-wildcards-match-slash '*/rhel'
  mv rhel "\${work%.*}"`;

/** Takes the folder from Debian's source package of OVN, once. False where that cannot be had. */
export async function fetchRhelFolder() {
  if (!existsSync(RHEL)) await execa('sh', ['-ec', FETCH, 'sh', RHEL], { reject: false, stderr: 'inherit' });
  return existsSync(RHEL);
}

export const RPM_UNITS = 'ovn-northd ovn-db@nb ovn-db@sb';

/** As ovn-fedora.spec builds and installs it. No unit runs, and there is no database. */
export async function layOutAsRpm(lab: Lab) {
  await onAll(
    lab,
    `systemctl disable --now ovn-central ovn-northd ovn-ovsdb-server-nb ovn-ovsdb-server-sb
     rm /lib/systemd/system/ovn-*.service /etc/init.d/ovn-* -f
     find /var/lib/ovn /etc/ovn -mindepth 1 -delete
     sed -i "s,ovn_dbdir='/var/lib/ovn',ovn_dbdir='/etc/ovn'," /usr/share/ovn/scripts/ovn-lib
     ln -sf ${STOCK_AGENT} /usr/lib/ocf/resource.d/ovn/ovndb-servers
     useradd --system --user-group openvswitch`,
  );
  const units = readdirSync(RHEL).filter((name) => /_ovn-(northd|db@)\.service$/.test(name));
  for (const node of lab.nodes) {
    for (const name of units)
      copyFileSync(join(RHEL, name), lab.diskPath(node, `/${name.replaceAll('_', '/')}`));
    mkdirSync(lab.diskPath(node, '/etc/sysconfig'), { recursive: true });
    copyFileSync(
      join(RHEL, 'usr_share_ovn_scripts_systemd_sysconfig.template'),
      lab.diskPath(node, '/etc/sysconfig/ovn'),
    );
  }
  await onAll(lab, "sed -i 's:^#OVN_USER_ID=:OVN_USER_ID=:' /etc/sysconfig/ovn; systemctl daemon-reload");
}
