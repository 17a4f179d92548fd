import { expect, test } from 'vitest';
import { forDatabases, type Member } from '../../../agents/member/actions/member';

test('work on one database is waited for, although that on the next throws at once', async () => {
  const member = { spec: { databases: [{ key: 'nb' }, { key: 'sb' }] } } as Member;
  const working = forDatabases(member, 'all', ({ key }) => {
    if (key === 'sb') throw new Error('at once');
    return new Promise((_, reject) => setImmediate(() => reject(new Error('later'))));
  });
  await expect(working).rejects.toThrow('later');
});
