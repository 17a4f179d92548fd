import { Check } from '../../../../schemas/doctor';
import type { CheckInput, CheckedVerdict, Checker } from './check';
import { checkCertificates } from './certificates';
import { checkDisk } from './disk';
import { checkFencing } from './fencing';
import { checkPeerPorts } from './peer-ports';
import { checkPins } from './pins';
import { checkMonitors, checkResource } from './resource';
import { checkSelinux } from './selinux';
import { checkUnits, checkVersions } from './software';
import { checkTimeouts } from './timeouts';
import { checkVip } from './vip';

const CHECKERS: Record<Check, Checker> = {
  fencing: checkFencing,
  resource: checkResource,
  monitors: checkMonitors,
  vip: checkVip,
  pins: checkPins,
  timeouts: checkTimeouts,
  units: checkUnits,
  'peer-ports': checkPeerPorts,
  selinux: checkSelinux,
  versions: checkVersions,
  certificates: checkCertificates,
  disk: checkDisk,
};

export const runChecks = (seen: CheckInput): CheckedVerdict[] =>
  Check.options.flatMap((check) => CHECKERS[check](seen).map((verdict) => ({ ...verdict, check })));
