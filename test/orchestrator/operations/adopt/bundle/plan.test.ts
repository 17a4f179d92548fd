import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { planConfiguration } from '../../../../../orchestrator/operations/adopt/configuration';
import { restartingContainers } from '../../../../../orchestrator/operations/adopt/bundle/configuration';
import { planAdoption } from '../../../../../orchestrator/operations/adopt/bundle/plan';
import { patchCib, readCib } from '../../../../../orchestrator/backends/pacemaker/cib';
import { observe } from '../../../../../orchestrator/backends/pacemaker/observe';
import { PODMAN_CONTAINERS } from '../../../../../schemas/image';
import { HAS_PACEMAKER, SHARED_CIBS, useCib } from '../../../cib-file';

describe.skipIf(!HAS_PACEMAKER || !existsSync(SHARED_CIBS))(
  "TripleO (needs Pacemaker's tools and ../shared)",
  () => {
    async function useSteady(edit = (text: string) => text) {
      useCib({ shared: 'ovn-tripleo-vip-steady.xml.bz2' });
      return useCib({ text: edit((await readCib()).text) });
    }
    const plan = async () => {
      const seen = await observe(undefined);
      const { id: resource, parameters } = seen.resource;
      return planAdoption(seen, {
        resource,
        parameters,
        towards: 'baton',
        provider: 'ovn',
        given: {},
        login: {},
      });
    };

    test('the backups come first, and the plan says when clients are cut off', async () => {
      await useSteady();
      const { holder, restart, steps } = await plan();
      expect([holder, restart]).toEqual(['controller-2', ['controller-0', 'controller-1']]);
      expect(steps.filter((step) => step.includes('CUT OFF'))).toEqual([
        expect.stringContaining('controller-2'),
      ]);
    });

    test('a cluster with no master is refused', async () => {
      useCib({ shared: 'ovn-tripleo-2.0-original.xml' });
      await expect(plan()).rejects.toMatchObject({ reason: { code: 'no-master' } });
    });

    test.each([
      ['network=host', / network="host"/g],
      [
        'container-attribute-target=host',
        /<nvpair id="ovndb_servers-meta_attributes-container-attribute-target"[^>]*>/,
      ],
    ])('a bundle without %s is refused', async (need, part) => {
      await useSteady((text) => text.replace(part, ''));
      await expect(plan()).rejects.toMatchObject({
        reason: { code: 'unsupported-bundle', why: expect.stringContaining(need) },
      });
    });

    test("the switch restarts this bundle's containers and no others, however often it is made", async () => {
      const file = await useSteady();
      for (const round of [1, 2]) {
        const { cib, resource } = await observe(undefined);
        const changes = [
          ...planConfiguration(cib, resource, {}).changes,
          ...restartingContainers(cib, resource, '/list.json'),
        ];
        expect(await patchCib(cib, changes), `round ${round}`).toBe(true);
      }
      const text = readFileSync(file, 'utf8');
      expect([text.split('baton.restarted=').length, text.split(PODMAN_CONTAINERS).length]).toEqual([2, 2]);
      const transition = execFileSync('/usr/sbin/crm_simulate', ['--run', '--xml-file', file], {
        encoding: 'utf8',
      });
      expect([...transition.matchAll(/\* Restart +(\S+-podman-\d)/g)].map(([, id]) => id)).toEqual(
        [0, 1, 2].map((at) => `ovn-dbs-bundle-podman-${at}`),
      );
    });
  },
);
