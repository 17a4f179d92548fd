import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { hostname } from 'node:os';
import { Counter, Gauge, Registry } from 'prom-client';
import { codeOf, messageOf } from '../../agents/lib/system/errors';
import { BATON_VERSION } from '../../agents/lib/system/version';
import type { ControllerSettings } from '../../schemas/controller-parameters';
import { pacemaker } from '../backends/pacemaker/backend';
import { observe } from '../backends/pacemaker/observe';
import { addChassis } from '../inspect/chassis/status';
import {
  METRICS,
  type Sample,
  sampleLocation,
  sampleSnapshots,
  sampleStatus,
} from '../inspect/metrics/decide/samples';
import { diagnose } from '../inspect/status/decide/diagnose';
import { confirmHealth } from '../inspect/status/probe-vip';
import { readLocationStatuses } from '../snapshots/locations/validate';
import type { Repeater } from './repeat';

/** Scrapes share one look at the cluster, so that no number of them is a load on Pacemaker. */
const FRESH_MILLISECONDS = 1000;
const MOST_CONNECTIONS = 32;

/** It asks Pacemaker and the master, and never a location. */
async function sampleCluster(resource: string): Promise<Sample[]> {
  try {
    const seen = await observe(resource);
    const locations = await readLocationStatuses(seen).catch(() => []);
    return [
      ['baton_cluster_readable', {}, true],
      ...sampleStatus(await addChassis(pacemaker, seen, await confirmHealth(seen, diagnose(seen.cluster)))),
      ...locations.flatMap(sampleLocation),
    ];
  } catch {
    return [['baton_cluster_readable', {}, false]];
  }
}

function sampleTasks(repeaters: Repeater[]): Sample[] {
  return repeaters.flatMap(({ task, counters, holdings }): Sample[] => [
    ['baton_controller_task_failing', { task }, counters.failuresInARow > 0],
    ['baton_controller_task_runs_total', { task }, counters.runs],
    ['baton_controller_task_failures_total', { task }, counters.failures],
    ...(holdings ? sampleSnapshots(holdings, Date.now()) : []),
  ]);
}

export function formatSamples(resource: string, samples: Sample[]): Promise<string> {
  const registry = new Registry();
  registry.setDefaultLabels({ resource });
  for (const [name, help] of Object.entries(METRICS)) {
    const own = samples.filter(([each]) => each === name);
    if (own.length === 0) continue;
    const definition = { name, help, labelNames: Object.keys(own[0]?.[1] ?? {}), registers: [registry] };
    const metric = name.endsWith('_total') ? new Counter(definition) : new Gauge(definition);
    for (const [, labels, value] of own) {
      if (metric instanceof Gauge) metric.set(labels, Number(value));
      else metric.inc(labels, Number(value));
    }
  }
  return registry.metrics();
}

/** Resolves once it listens. */
export async function serveMetrics(
  settings: ControllerSettings & { resource: string },
  repeaters: Repeater[],
): Promise<Server> {
  const { resource, metrics_address: host = '127.0.0.1', metrics_port: port } = settings;
  let look: Promise<Sample[]> | undefined;
  async function scrape(): Promise<string> {
    look ??= sampleCluster(resource).finally(
      () => void setTimeout(() => (look = undefined), FRESH_MILLISECONDS).unref(),
    );
    return formatSamples(resource, [
      ...(await look),
      ...sampleTasks(repeaters),
      ['baton_snapshot_interval_seconds', {}, settings.snapshot_interval / 1000],
      ['baton_controller_info', { host: hostname(), version: BATON_VERSION }, 1],
    ]);
  }

  const server = createServer(
    { requestTimeout: 10_000, headersTimeout: 10_000 },
    ({ url = '', method }, response) => {
      const answer = (status: number, text: string, type = 'text/plain'): void =>
        void response.writeHead(status, { 'content-type': type }).end(text);
      if (url.split('?')[0] !== '/metrics') answer(404, 'There is only /metrics.\n');
      else if (method !== 'GET' && method !== 'HEAD') answer(405, 'Use GET.\n');
      else
        scrape().then(
          (text) => answer(200, text, Registry.PROMETHEUS_CONTENT_TYPE),
          (error: unknown) => answer(500, `${messageOf(error)}\n`),
        );
    },
  );
  server.maxConnections = MOST_CONNECTIONS;
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    const causes: Record<string, string> = {
      EADDRINUSE: 'the port is in use',
      EADDRNOTAVAIL: 'this node has no such address',
    };
    throw new Error(
      `cannot serve metrics on ${host} port ${port}: ${causes[codeOf(error) ?? ''] ?? messageOf(error)}`,
    );
  });
  return server;
}
