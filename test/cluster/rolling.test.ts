import { describe, expect, test } from 'vitest';
import { chooseReleases } from '../../orchestrator/demo/releases';
import { readRelease } from '../../orchestrator/lab/release';
import { hasReleases, releaseFolder } from '../shared-data';
import { rollByHand } from './rolling';
import { CLONE, deploy, labForTest, RESOURCE, sh } from './steps';

describe('to a release whose Southbound cannot replicate from the old one', () => {
  test("standby, master first, on a resource made with pcs and the constraints of OVN's guide", async () => {
    const lab = await labForTest();
    await sh(
      lab,
      'n1',
      `pcs resource create ${RESOURCE} ocf:baton:ovndb-servers master_ip=${lab.vip} promotable notify=true
       pcs resource create VirtualIP ocf:heartbeat:IPaddr2 ip=${lab.vip} op monitor interval=30s
       pcs constraint order promote ${CLONE} then VirtualIP
       pcs constraint colocation add VirtualIP with Promoted ${CLONE} score=INFINITY`,
    );
    expect(await rollByHand(lab, chooseReleases({}).to, 'standby', 'ABC')).toMatchObject({ lost: 0 });
  });
});

describe.skipIf(!hasReleases)("on OVN's real schemas (needs ../shared)", () => {
  async function labOn(version) {
    const lab = await labForTest({ schemas: releaseFolder(version) });
    await deploy(lab);
    return lab;
  }
  const release = (version) => readRelease(releaseFolder(version));

  test('stopping Pacemaker, master last, 23.06.0 to 23.09.0', async () => {
    expect(
      await rollByHand(await labOn('23.06.0'), release('23.09.0'), 'stopping Pacemaker', 'BCA'),
    ).toMatchObject({
      lost: 0,
    });
  });
});
