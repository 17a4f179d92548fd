import type { MemberSpec } from '../../../agents/lib/protocol/spec';
import { scriptUnits } from '../../backends/pacemaker/ovn-units';
import { isSet, type Resource } from '../../backends/pacemaker/resource';
import { joinWords } from '../../core/decide/shell-words';
import { SELINUX } from './selinux';

// What runs on a node. It only reads, needs no Baton there, and prints a fact a line, as `name:value`.

/** With each certificate's path as the agent has it, and on the host. The two differ only in a bundle. */
export interface NodeSpec extends MemberSpec {
  certificates: { file: string; onHost: string }[];
  /** Where a bundle's host has the databases' files, if it maps them. */
  mappedFiles?: string[];
}

export function listCertificates(spec: MemberSpec, hostSpec = spec): NodeSpec['certificates'] {
  const [files = [], onHost = []] = [spec, hostSpec].map(({ databases }) =>
    databases.flatMap(({ tls }) => (tls ? [tls.certificate, tls.caCertificate] : [])),
  );
  return [...new Set(files)].map((file) => ({ file, onHost: onHost[files.indexOf(file)] ?? file }));
}

const BATON = `path=$(PATH=$PATH:/usr/local/bin command -v baton) && version=$("$path" --version) && {
  real=$(readlink -f "$path") form=file
  [[ $real == */node_modules/* ]] && form=npm
  dpkg -S "$real" >/dev/null && form=deb
  rpm -qf "$real" >/dev/null && form=rpm
  echo "baton:$version $form $real"
}`;

const NETWORK = `ip -o address show scope global | while read -r _ _ _ address _; do echo "address:$address"; done
ss -Hltn | while read -r _ _ _ address _; do echo "listening:\${address##*:}"; done
if firewall-cmd --state >/dev/null; then echo manager:firewalld
elif ufw status | grep -q ': active'; then echo manager:ufw
elif iptables -S | grep -qE 'DROP|REJECT'; then echo manager:iptables; fi
nft list ruleset | awk '
  $1 == "table" { table = $2 " " $3 }
  $1 == "chain" { chain = $2 }
  $1 == "type" && $2 == "filter" && ($4 == "input" || $4 == "output") { hooks[table " " chain " " $4] = table }
  /drop|reject|REJECT/ { strict[table] = 1 }
  END { for (hook in hooks) if (hooks[hook] in strict) print "chain:" hook }'`;

/** Where ovn-ctl keeps the files depends on how a node's OVN was built, and this machine's may differ. */
const OTHER_FOLDERS = '/var/lib/ovn /etc/ovn /var/lib/openvswitch /etc/openvswitch';

const scriptVolume = (index: number): string =>
  `df -PTk "$(dirname "$(readlink -m "$file")")" | sed -n '2s/^/volume${index}:/p'`;

/** Only certificates leave the node, even from a file that also holds a key. */
export function scriptFiles(spec: NodeSpec, isPlaceKnown: boolean): string {
  const search = `[ -e "$file" ] || for folder in ${OTHER_FOLDERS}; do [ -e "$folder/\${file##*/}" ] && file=$folder/\${file##*/} && break; done`;
  const databases = spec.databases.map(({ file, commonPath = file }, index) =>
    [
      `file=${joinWords([commonPath])}`,
      ...(isPlaceKnown ? [] : [search]),
      `echo "size${index}:$(stat -L -c %s "$file")"`,
      scriptVolume(index),
    ].join('\n'),
  );
  const certificates = spec.certificates.map(
    ({ file }, index) =>
      `head -c 1000000 ${joinWords([file])} | sed -n '/-BEGIN CERTIFICATE-/,/-END CERTIFICATE-/s/^/pem${index}:/p'`,
  );
  return [...databases, ...certificates, 'echo files:read'].join('\n');
}

function inContainer(bundle: string, script: string): string {
  return `for engine in podman docker; do
  name=$($engine ps --format '{{.Names}}' | grep -Ex -m 1 -- ${joinWords([`${bundle}-(podman|docker)-[0-9]+`])}) &&
    $engine exec "$name" sh -c ${joinWords([script])} && break
done`;
}

/** What looks after the volumes and the certificates, and so can mend them. */
export const scriptManagers = (spec: NodeSpec | undefined): string[] => [
  'lvs --noheadings -o lv_dm_path | while read -r device; do echo "lvm:$device"; done',
  ...(spec?.certificates ?? []).map(
    ({ onHost }, index) =>
      `getcert list --certfile ${joinWords([onHost])} | grep -q '^Request ID' && echo tracked:${index}`,
  ),
];

/** Without `spec`, which wrong parameters do not give, it leaves out the files. */
export function scriptFacts(resource: Resource, spec: NodeSpec | undefined): string {
  const files = spec && scriptFiles(spec, isSet(resource));
  return [
    'echo "uid:$(id -u)"',
    scriptUnits(spec),
    BATON,
    `sed -n 's/.*<resource-agent .* version="\\([^"]*\\)".*/agent:\\1/p' /usr/lib/ocf/resource.d/baton/ovndb-servers`,
    NETWORK,
    SELINUX,
    ...scriptManagers(spec),
    // The first answer counts, and a mend needs the host's name for the mount.
    ...(spec?.mappedFiles ?? []).map((file, index) => `file=${joinWords([file])}; ${scriptVolume(index)}`),
    ...(files ? [resource.parent.kind === 'bundle' ? inContainer(resource.parent.id, files) : files] : []),
  ].join('\n');
}

const PROBE_SECONDS = 4;

/** All at once, so that closed ports cost one wait. */
export function scriptPortProbes(targets: { host: string; port: number }[]): string {
  const portProbes = targets.map(
    ({ host, port }, index) =>
      `{ said=$(timeout ${PROBE_SECONDS} bash -c ': <>"/dev/tcp/$0/$1"' ${joinWords([host, String(port)])} 2>&1); echo "probe${index}:$?" $said; } &`,
  );
  return [...portProbes, 'wait'].join('\n');
}
