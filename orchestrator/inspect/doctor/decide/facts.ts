// What the nodes say of themselves.

export interface Volume {
  device: string;
  mount: string;
  kind: 'lvm' | 'tmpfs' | 'other';
  bytes: number;
  freeBytes: number;
}

export interface CertificateFile {
  /** On the host, also where a bundle maps it. */
  file: string;
  /** Absent if the file holds no certificate that can be read. */
  expires?: number;
  /** By certmonger. */
  tracked: boolean;
}

/** A chain of nftables in a table that drops or rejects something. */
export interface Chain {
  family: string;
  table: string;
  name: string;
  hook: 'input' | 'output';
}

/** What the policy of a node that enforces it says. */
export interface Selinux {
  /** Each TCP port that has a label of its own. */
  ports: { port: number; type: string }[];
  /** How the policy spells /run. */
  run: string;
  ovsRunType?: string;
  batonRunType?: string;
  /** systemd-tmpfiles makes /run/baton. */
  labelledAtBoot: boolean;
}

export interface NodeFacts {
  selinux?: Selinux;
  /** What is wrong with OVN's own units, each with the command that mends it there; or why systemd did not say. */
  units: { code: string; why: string; mend: string[] }[] | { error: string };
  /** The command on the PATH. */
  baton?: { version: string; path: string; form: 'deb' | 'rpm' | 'npm' | 'file' };
  agentVersion?: string;
  /** Absent where the parameters cannot be read, or a bundle's container does not run. */
  files?: { databases: { file: string; bytes?: number; volume?: Volume }[]; certificates: CertificateFile[] };
  /** Where the other members reach it. */
  address?: string;
  listening: number[];
  firewall: { manager?: 'firewalld' | 'ufw' | 'iptables'; chains: Chain[] };
}

export interface PortProbe {
  from: string;
  to: string;
  port: number;
  result: 'open' | 'refused' | 'blocked' | 'unknown';
}

export type Visit = { node: string; facts: NodeFacts } | { node: string; error: string };
