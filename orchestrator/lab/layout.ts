// Names, addresses and paths that the host's side of a lab and its hub agree on.

/** The machine that holds the bridge and the power switches. It is no part of the cluster. */
export const HUB = 'hub';
export const MAX_NODES = 9;

/** The account that is not root, and may sudo without a password. */
export const OPERATOR = 'operator';

// TEST-NET-1. The stock agent parks its backups on .254, so the hub takes that address and refuses them.
export const PREFIX_LENGTH = 24;
export const VIP = '192.0.2.100';

export function addressOf(machine: string): string {
  const number = Number(machine.at(-1)) + (machine.startsWith('hv') ? 200 : 0);
  return `192.0.2.${machine === HUB ? 254 : number}`;
}

export const nameNodes = (count: number): string[] => Array.from({ length: count }, (_, at) => `n${at + 1}`);

export const nameChassis = (count = 0): string[] => nameNodes(count).map((node) => node.replace('n', 'hv'));

/** The whole environment of whatever runs in a lab. */
export const ENVIRONMENT = {
  PATH: '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
  HOME: '/root',
  USER: 'root',
  LOGNAME: 'root',
  LANG: 'C.UTF-8',
};

/** The one folder that the hub and every node share. */
export const SHARED = '/run/baton-lab';
export const PROGRAMS = `${SHARED}/dist/lab`;
export const RELEASES = `${SHARED}/releases`;
/** The next system's /usr, if there is one, for a chassis to be updated to. */
export const NEXT_USR = `${SHARED}/next-usr`;
export const POWER_SOCKET = `${SHARED}/power.sock`;

/** In the hub: the folders of a machine that outlast a power cut. */
export const diskOf = (machine: string): string => `/run/disks/${machine}`;
/** In the hub: the `ProcessId` of a node's PID 1, while the node is on. */
export const initFileOf = (node: string): string => `/run/disks/${node}.init`;

/** In a node: names the system, `first` or `next`, that it is to have from its next boot on. */
export const SWITCH_FILE = '/etc/baton-lab-switch';

export const UNITS = '/etc/systemd/system';
/** What a node starts when it boots. */
export const WANTED_UNITS = `${UNITS}/multi-user.target.wants`;
/** The units that ovn-central stands for. */
export const OVN_PARTS = ['ovn-northd', 'ovn-ovsdb-server-nb', 'ovn-ovsdb-server-sb'];

/** On every machine of a RAFT lab with TLS. */
export const KEYS = {
  privateKey: '/etc/ovn/lab-privkey.pem',
  certificate: '/etc/ovn/lab-cert.pem',
  caCertificate: '/etc/ovn/lab-cacert.pem',
};

export const SCHEMA_FOLDER = '/usr/share/ovn';
export const STOCK_AGENT = '/usr/share/ovn/scripts/ovndb-servers.ocf';
export const FENCE_AGENT = 'fence_baton_lab';
