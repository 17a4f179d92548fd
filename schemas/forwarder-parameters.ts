import { isIP } from 'node:net';
import * as z from 'zod/mini';
import { OvndbParameters } from './ovndb-parameters';
import { address, define, integer } from './parameter';

/** Those that mean the same to both agents, so that a migration passes them on. */
export const SHARED_WITH_FORWARDER = {
  nb_master_port: true,
  nb_master_protocol: true,
  sb_master_port: true,
  sb_master_protocol: true,
  ovn_nb_db_privkey: true,
  ovn_nb_db_cert: true,
  ovn_nb_db_cacert: true,
  ovn_sb_db_privkey: true,
  ovn_sb_db_cert: true,
  ovn_sb_db_cacert: true,
} as const;

export const FORWARD_PORTS = { nb: 16641, sb: 16642 };

const forwardPort = (fallback: number, database: string): z.ZodMiniType<number> =>
  integer({
    fallback,
    min: 1,
    max: 65535,
    summary: `Port on master_ip to which ${database} clients are redirected`,
    detail: "The node's firewall must let clients reach it.",
  });

const { shape } = OvndbParameters;

/** The parameters of ocf:baton:raft-forwarder. */
export const ForwarderParameters = z.object({
  master_ip: address.required({
    summary: 'The virtual IP that clients connect to',
    detail: 'Colocate the forwarder with it, and start the forwarder after it.',
  }),
  members: define(
    { type: 'string', required: true, summary: "The addresses of the RAFT cluster's members" },
    'IP addresses with spaces between them',
    (text) => (text.split(/\s+/).every(isIP) ? text.split(/\s+/) : undefined),
  ),
  nb_forward_port: forwardPort(FORWARD_PORTS.nb, 'Northbound'),
  sb_forward_port: forwardPort(FORWARD_PORTS.sb, 'Southbound'),
  ...z.pick(z.object(shape), SHARED_WITH_FORWARDER).shape,
});
export type ForwarderParameters = z.infer<typeof ForwarderParameters>;
