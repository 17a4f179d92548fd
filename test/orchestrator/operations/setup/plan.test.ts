import { expect, test } from 'vitest';
import { readSettings } from '../../../../orchestrator/backends/pacemaker/setup/plan';

const base = { masterIp: '192.0.2.10', resource: 'ovn', vip: true };

test('keeps only what was given, has northd run, and gives the VIP an address without brackets', () => {
  const settings = readSettings({
    ...base,
    masterIp: '[FD00::1]',
    cidrNetmask: '64',
    param: [' nb_master_port = 7641'],
  });
  expect(settings.parameters).toEqual({ master_ip: 'fd00::1', nb_master_port: '7641', manage_northd: 'yes' });
  expect(settings.vip?.parameters).toEqual({ ip: 'fd00::1', cidr_netmask: '64' });
});

test.each([
  [{ masterIp: '192.0.2.10/24' }, 'master_ip must be an IP address'],
  [{ param: ['manage_north=yes'] }, 'no parameter "manage_north"'],
  [{ param: ['manage_northd'] }, 'name=value'],
  [{ param: ['nb_peer_port=6641'] }, 'nb_peer_port must differ'],
  [{ param: ['manage_northd=no'], manageNorthd: true }, 'given twice'],
  [{ cidrNetmask: '33' }, 'from 1 to 32'],
  [{ nic: 'eth0; true' }, '--nic'],
  [{ nic: 'eth0', vip: false }, '--no-vip'],
  [{ resource: 'a"b' }, '--resource'],
])('refuses %j', (options, message) => {
  expect(() => readSettings({ ...base, ...options })).toThrow(
    expect.objectContaining({ exit: 2, message: expect.stringContaining(message) }),
  );
});
