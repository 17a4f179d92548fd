import * as z from 'zod/mini';
import { address, choice, flag, integer, path, spellAddress } from './parameter';

const port = (fallback: number, summary: string): z.ZodMiniType<number> =>
  integer({ fallback, min: 1, max: 65535, summary });

const protocol = (database: string): z.ZodMiniType<'tcp' | 'ssl'> =>
  choice(['tcp', 'ssl'], {
    fallback: 'tcp',
    summary: `Protocol for ${database} clients`,
    detail:
      'tcp or ssl. With ssl, members copy from each other over TLS too, and each node needs the three key files.',
  });

const keyFile = (name: string, summary: string): z.ZodMiniType<string> =>
  path({
    fallback: `/etc/openvswitch/${name}.pem`,
    summary,
    detail: 'A PEM file on each node, read again when it changes. Not read while the protocol is tcp.',
  });

const shape = {
  master_ip: address.required({
    summary: 'The virtual IP that clients connect to',
    detail: 'Colocate it with the master, and start it after promote.',
  }),
  ovn_ctl: path({
    fallback: '/usr/share/ovn/scripts/ovn-ctl',
    summary: "OVN's ovn-ctl script",
    detail:
      'Baton never runs it. It finds the installed schemas, files and sockets from where the script is.',
  }),
  nb_master_port: port(6641, 'Port for Northbound clients'),
  nb_master_protocol: protocol('Northbound'),
  sb_master_port: port(6642, 'Port for Southbound clients'),
  sb_master_protocol: protocol('Southbound'),
  manage_northd: flag({ fallback: false, summary: 'Run ovn-northd on the master' }),
  inactive_probe_interval: integer({
    fallback: 5000,
    min: 0,
    max: 2 ** 31 - 1,
    summary: 'Inactivity probe for clients, in milliseconds',
    detail: '0 turns it off.',
  }),
  inactive_probe_interval_to_master: integer({
    fallback: 60000,
    min: 0,
    max: 2 ** 31 - 1,
    summary: 'Inactivity probe between members, in milliseconds',
    detail: 'It must outlast a full copy, or the copy starts over for ever. 0 turns it off.',
  }),
  listen_on_master_ip_only: flag({
    fallback: true,
    summary: 'Listen for clients on master_ip alone',
    detail: 'With no, the master listens on every address, as a load balancer needs.',
  }),
  ovn_nb_db_privkey: keyFile('ovnnb-privkey', 'Northbound private key'),
  ovn_nb_db_cert: keyFile('ovnnb-cert', 'Northbound certificate'),
  ovn_nb_db_cacert: keyFile('cacert', 'Northbound CA certificate'),
  ovn_sb_db_privkey: keyFile('ovnsb-privkey', 'Southbound private key'),
  ovn_sb_db_cert: keyFile('ovnsb-cert', 'Southbound certificate'),
  ovn_sb_db_cacert: keyFile('cacert', 'Southbound CA certificate'),
  schema_upgrade: choice(['on-promote', 'manual'], {
    fallback: 'on-promote',
    summary: 'When the live schema moves',
    detail: 'on-promote: when a member with newer schemas is promoted. manual: no promotion moves it.',
  }),
  chain_above_mb: integer({
    fallback: 16,
    min: 0,
    max: 2 ** 20,
    summary: 'The size from which backups follow one another, in MiB',
    detail:
      "Giving a copy stalls a server. Once the master's files are this large, one backup follows the master and each other one follows a backup.",
  }),
  peer_address: address.optional({
    summary: 'The address on which other members copy from this one',
    detail:
      "It differs by node, so set it with a rule. By default it is the node's address on master_ip's network, else the one that its name resolves to.",
  }),
  nb_peer_port: port(6643, 'Port on which other members copy the Northbound'),
  sb_peer_port: port(6644, 'Port on which other members copy the Southbound'),
};

const PORTS = ['nb_master_port', 'sb_master_port', 'nb_peer_port', 'sb_peer_port'] as const;

/** What is wrong with `peer_address`, if anything. */
export function checkPeerAddress(value: { master_ip: string; peer_address?: string }): string | undefined {
  const peer = value.peer_address && spellAddress(value.peer_address);
  if (peer === spellAddress(value.master_ip)) return 'must differ from master_ip';
  return peer === '0.0.0.0' || peer === '::' ? 'must be an address that other nodes can reach' : undefined;
}

/** The parameters of ocf:baton:ovndb-servers: all of the stock agent's, with its defaults, and Baton's own. */
export const OvndbParameters = z.object(shape).check((context) => {
  const { value } = context;
  const refuse = (name: string, message: string): void => {
    context.issues.push({ code: 'custom', input: value, path: [name], message });
  };
  for (const name of PORTS) {
    const first = PORTS.find((other) => value[other] === value[name]);
    if (first !== name) refuse(name, `must differ from ${first ?? ''}`);
  }
  const mistake = checkPeerAddress(value);
  if (mistake) refuse('peer_address', mistake);
});
export type OvndbParameters = z.infer<typeof OvndbParameters>;
