/** The id of the location constraint that lets `resource` run on `node` in an opt-in cluster. */
export const invitationId = (resource: string, node: string): string =>
  `${resource}-on-${node.replace(/[^\w.-]/g, '_')}`;
