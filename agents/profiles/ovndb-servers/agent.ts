import { existsSync } from 'node:fs';
import type { OvndbParameters } from '../../../schemas/ovndb-parameters';
import { memberAgent } from '../../member/member-agent';
import type { Agent } from '../../ocf/agent';
import { Ocf, OcfError } from '../../ocf/exit-codes';
import { OVNDB_SERVERS } from './description';
import { checkFiles, settleFiles } from './files';
import { ovnFolders } from '../../lib/ovsdb/ovn-layout';
import { specifyOvn } from './spec';

const agent = memberAgent(OVNDB_SERVERS, specifyOvn);

export const ovndbServers: Agent<OvndbParameters> = {
  ...agent,
  async checkHost(context, parameters) {
    const { ovn_ctl } = parameters;
    if (!specifyOvn(parameters).databases.some(({ schemaFile }) => existsSync(schemaFile))) {
      const cause = existsSync(ovn_ctl) ? "leads to none of OVN's schemas" : 'is not installed';
      throw new OcfError(Ocf.notInstalled, `ovn_ctl ${cause}: ${ovn_ctl}`);
    }
    await agent.checkHost(context, parameters);
    await checkFiles({ folders: ovnFolders(process.env, ovn_ctl) }, context.deadline);
  },
  async start(context, parameters) {
    await settleFiles({ folders: ovnFolders(process.env, parameters.ovn_ctl) }, context.deadline);
    await agent.start(context, parameters);
  },
};
