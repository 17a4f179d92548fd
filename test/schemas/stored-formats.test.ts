import { expect, test } from 'vitest';
import { hashSchemaSet } from '../../agents/lib/protocol/schema-move';
import { Claims } from '../../schemas/claims';
import { PreviousLabel } from '../../schemas/copy';
import { Floor } from '../../schemas/floor';
import { History } from '../../schemas/history';
import { LastSeen } from '../../schemas/installation';
import { MasterNote } from '../../schemas/master-note';
import { MemberReport } from '../../schemas/member-report';
import { identifySchema, parseSchema } from '../../schemas/ovsdb-schema';
import { PositionRecord } from '../../schemas/position';
import { formatRecord, readRecord } from '../../schemas/record';
import { SchemaConsent } from '../../schemas/schema-consent';
import { UpdateRecord } from '../../schemas/update-record';
import { backup } from '../agents/member/rules/build';

// What format 1 stored. Every later release must read these texts and give these hashes: never edit them.

const AT = '{"history":"5be0c1a2d3e4f607","term":2,"tag":"9a8b7c6d","step":1,"sealed":false}';
const RECORD = `{"format":1,"at":${AT},"forks":[${AT}],"schemas":["0123456789ab"]}`;

const INSTALLED =
  '"time":"2026-01-01T00:00:00.000Z","schemas":{"nb":{"version":"7.0.4","hash":"7206585c8f23"}},"versions":{"ovs":"3.1.0"}';

test.for([
  ['a position', PositionRecord, RECORD],
  ['a floor', Floor, `{"format":1,"term":2,"positions":{"nb":${AT}},"holders":["n1"]}`],
  ["a previous file's label", PreviousLabel, `{"format":1,"copy":{"kind":"placed","record":${RECORD}}}`],
  ["a master's note", MasterNote, `{"format":1,"record":${RECORD},"followers":["n2"],"companion":"23.03.1"}`],
  [
    'a list of claims',
    Claims,
    '{"format":1,"claims":[{"name":"maintenance","kind":"hold","to":"n1","by":"ada","since":1767225600000,"tries":1,"arrived":1767225603000},{"name":"switchover","kind":"switchover","from":"n1","by":"ada","since":1767225700000,"expires":1767226030000,"convert":true}]}',
  ],
  [
    'a consent',
    SchemaConsent,
    '{"format":1,"kind":"move","from":"0123456789ab","to":"ba9876543210","by":"ada"}',
  ],
  ["a member's last-seen versions", LastSeen, `{"format":1,${INSTALLED}}`],
  [
    'a history',
    History,
    '{"format":1,"events":[{"time":"2026-01-01T00:00:00.000Z","node":"n1","who":"ada","what":"baton update","why":"to update n1","result":"done"}]}',
  ],
  [
    'an update',
    UpdateRecord,
    `{"format":1,"token":"0a1b","id":"ovn-24.03","kind":"rollback","by":"ada","began":"2026-01-01T00:00:00.000Z","settings":{"run":"true","withheld":["healthCommand"],"order":["n2"],"reboot":true,"pauseBeforeMaster":false,"allowNoBackup":true,"acceptDataLoss":true,"sshUser":"ada","sudo":true,"timeout":1800000,"syncTimeout":600000},"nodes":[{"node":"n2","state":"done","skipped":true,"before":{${INSTALLED}},"after":{${INSTALLED}}},{"node":"n1","state":"running","deferred":true,"touched":true,"boot":"b-1","turnEnds":1767225600000}],"liveBefore":"0123456789ab","oldFailures":["start n2"],"handOvers":1,"rehearsed":{"from":"0123456789ab","to":"ba9876543210","fresh":true},"consented":{"from":"0123456789ab","to":"ba9876543210"},"halted":{"code":"paused","why":"it was asked to"},"lease":{"token":"2c3d","host":"n1","since":1767225600000}}`,
  ],
  [
    'a member report',
    MemberReport,
    `{"format":1,"role":"backup","sync":"in-sync","source":"n1","address":"192.0.2.2","databases":{"nb":{"live":{"version":"7.0.4","hash":"7206585c8f23"},"position":${AT},"peerPort":6643}},"installed":{"ovs":"3.1.0"},"running":{},"problems":[]}`,
  ],
] as const)('%s of format 1 opens whole', ([, definition, text]) => {
  expect(readRecord<unknown>(definition, text)).toEqual({ kind: 'read', value: JSON.parse(text) });
});

test('the hashes that the data records stay the same', () => {
  const type = {
    key: { type: 'string', enum: ['set', ['b', 'a']] },
    value: { type: 'uuid', refTable: 'T', refType: 'weak' },
    min: 0,
    max: 'unlimited',
  };
  const columns = { b: { type }, a: { type: { key: { type: 'integer', minInteger: 1 } }, ephemeral: true } };
  const schema = { name: 'S', version: '1.2.3', tables: { T: { columns, maxRows: 2, indexes: [['b']] } } };
  expect(identifySchema(parseSchema(JSON.stringify(schema))).hash).toMatchInlineSnapshot(`"b0870a6bc721"`);
  expect(hashSchemaSet(backup({}).databases, 'live')).toMatchInlineSnapshot(`"08ec72584a01"`);
});

test('a record is written in ASCII, whatever its texts hold', () => {
  const record = { why: 'é… 😀 \u007f\uffff\ud800 "\\' };
  expect(formatRecord(record)).toMatch(/^[ -~]+$/);
  expect(JSON.parse(formatRecord(record))).toEqual(record);
});
