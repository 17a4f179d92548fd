// Steps for a lab with chassis: ports, pings, pins, and what `baton chassis` says.
import { expect } from 'vitest';
import type { Lab } from '../../orchestrator/lab/lab';
import { ChassisList } from '../../schemas/chassis';
import { eventually, sh } from './steps';
import { baton } from './updating';

export const UPDATE_CHASSIS = 'baton-lab-chassis update';
const PIN = 'external_ids:ovn-match-northd-version';

export const ctl = (lab: Lab, key: 'nb' | 'sb', line: string) =>
  sh(lab, 'hub', `ovn-${key}ctl --db=${lab.remote(key)} --timeout=20 ${line}`);

export async function listChassis(lab: Lab, options = '') {
  const { stdout, stderr } = await baton(lab, 'n1', `chassis --json ${options}`.trim());
  expect(stdout, stderr).not.toBe('');
  return ChassisList.parse(JSON.parse(stdout));
}

/** Waits until each of the lab's chassis has registered and follows. */
export const awaitChassis = (lab: Lab) => listChassis(lab, `${lab.chassis.join(' ')} --timeout 40s`);

export const setPin = (lab: Lab, host: string, value: string) =>
  sh(lab, host, `ovs-vsctl set Open_vSwitch . ${PIN}=${value}`);

/** Each chassis's keys that bear on its pin, Baton's included. */
export const readPins = (lab: Lab, hosts = lab.chassis) =>
  Promise.all(
    hosts.map(async (host) => {
      const ids = await sh(lab, host, 'ovs-vsctl get Open_vSwitch . external_ids');
      return (ids.match(/[\w-]*ovn-match-northd-version=[^,}]*/g) ?? []).join(' ').replaceAll('"', '');
    }),
  );

const addressOf = (port: number) => `203.0.113.${port}`;
const within = (port: number) => `nsenter --net=/run/netns/port${port}`;

/** Resolves once the port is up, and port 1, which is on hv1, gets its answer. */
export async function plugPort(lab: Lab, host: string, port: number) {
  const [name, mac] = [`port${port}`, `02:00:00:00:01:${String(port).padStart(2, '0')}`];
  const addresses = `lsp-set-addresses ${name} '${mac} ${addressOf(port)}'`;
  await ctl(lab, 'nb', `--may-exist ls-add tenant -- lsp-add tenant ${name} -- ${addresses}`);
  await sh(lab, host, `baton-lab-chassis plug ${name} ${mac} ${addressOf(port)}`);
  await eventually(async () => expect(await ctl(lab, 'nb', `lsp-get-up ${name}`)).toBe('up'), 20_000);
  if (port !== 1)
    await eventually(() => sh(lab, 'hv1', `${within(1)} ping -c 1 -W 1 ${addressOf(port)}`), 20_000);
}

/** Ten a second from port 1, for ten minutes at most. What it gives ends that, and counts them. */
export function startPing(lab: Lab, port: number) {
  const line = `echo $$ >/run/ping.pid; exec ${within(1)} ping -q -i 0.1 -c 6000 ${addressOf(port)}`;
  const pinging = lab.exec('hv1', ['sh', '-c', line], { reject: false, timeout: 900_000 });
  return async () => {
    await sh(lab, 'hv1', 'kill -INT "$(cat /run/ping.pid)"');
    const [, sent, received] = /(\d+) packets transmitted, (\d+) received/.exec((await pinging).stdout)!;
    return { sent: Number(sent), lost: Number(sent) - Number(received) };
  };
}
