// The directions that imports may take: see docs/design/parts.md.

/** From the top down. Each part may import those on the lines below it. */
const ORCHESTRATOR = ['cli', 'controller', 'operations', 'inspect', 'snapshots', 'backends', 'nodes', 'core'];
const AGENTS = ['bin', 'node', 'profiles', 'member', 'ocf', 'lib'];
const LIB = ['cib', 'ovsdb', 'system', 'protocol'];
/** The CIB's reader, and those of XML that is no CIB: an agent's meta-data, S3's replies, the lab's own set-up. */
const XML_READERS = [
  '^agents/(lib/cib/|lib/system/xml|ocf/meta-data|node/adoption/inspect)',
  '^orchestrator/(snapshots/locations/s3|lab|demo)/',
];
/** Of Node's own, the CIB's readers and the schemas use `createHash`, `isIP`, `hostname` and `isDeepStrictEqual`. */
const PURE_MODULES = ['^(crypto|net|os|util)$', '(^|/)node_modules/(zod|lossless-json|@rgrove/parse-xml)/'];
const SOURCE = '^(agents|orchestrator|schemas)/';

const forbid = (name, from, to) => ({ name, severity: 'error', from, to });
const under = (folder, parts) => `^${folder}/(${parts.join('|')})/`;

const downwards = (folder, parts) =>
  parts
    .slice(1)
    .map((part, at) =>
      forbid(
        'imports-go-down',
        { path: `^${folder}/${part}/` },
        { path: under(folder, parts.slice(0, at + 1)) },
      ),
    );

const apart = (name, folder) =>
  forbid(name, { path: `^${folder}/([^/]+)/` }, { path: `^${folder}/`, pathNot: `^${folder}/$1/` });

export default {
  forbidden: [
    forbid('no-cycle', {}, { circular: true }),
    ...downwards('orchestrator', ORCHESTRATOR),
    ...downwards('agents', AGENTS),
    ...downwards('agents/lib', LIB),
    forbid('imports-go-down', { path: '^agents/' }, { path: '^orchestrator/' }),
    forbid('imports-go-down', { path: '^schemas/' }, { path: '^(agents|orchestrator)/' }),
    apart('operations-stay-apart', 'orchestrator/operations'),
    apart('backends-stay-apart', 'orchestrator/backends'),
    apart('profiles-stay-apart', 'agents/profiles'),
    forbid(
      'operations-go-through-backend',
      // Replacing the data is one thing under Pacemaker, and quite another on RAFT.
      {
        path: under('orchestrator/operations', ['update', 'restore', 'salvage']),
        pathNot: '/restore\\.ts$|/(restore|salvage)/(decide/)?raft[\\w-]*\\.ts$',
      },
      { path: ['^orchestrator/backends/', '^agents/lib/cib/'] },
    ),
    forbid('cib-xml-stays-in-lib-cib', { pathNot: '^agents/lib/cib/' }, { path: '^agents/lib/cib/xml/' }),
    forbid(
      'xml-has-few-readers',
      { pathNot: XML_READERS },
      { path: '^agents/lib/system/(xml|decide/markup)\\.ts$' },
    ),
    // They ask the CIB's readers, which lie outside the folders whose imports eslint keeps pure.
    forbid(
      'doctor-checks-do-no-io',
      { path: '^orchestrator/inspect/doctor/configuration/' },
      { pathNot: [SOURCE, ...PURE_MODULES], reachable: true },
    ),
    forbid(
      'orchestrator-uses-lib-and-node',
      { path: '^orchestrator/' },
      { path: '^agents/', pathNot: under('agents', ['lib', 'node']) },
    ),
    forbid(
      'lab-uses-baton-as-an-operator',
      { path: under('orchestrator', ['lab', 'demo']) },
      { path: [under('orchestrator', ORCHESTRATOR.slice(0, -1)), '^agents/node/'] },
    ),
    forbid(
      'only-cli-starts-the-lab',
      { path: under('orchestrator', ORCHESTRATOR.slice(1)) },
      { path: under('orchestrator', ['lab', 'demo']) },
    ),
  ],
  options: { doNotFollow: 'node_modules', tsPreCompilationDeps: true },
};
