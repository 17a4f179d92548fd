import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { messageOf } from '../../../agents/lib/system/errors';
import { runInside } from '../enter';
import { diskOf, initFileOf } from '../layout';
import type { PowerRequest } from '../power';
import { isRunning, killProcess } from '../process-id';
import { type Booted, bootPlain, bootServer } from './boot';
import { unplug } from './network';

/** One node's power. */
export class Machine {
  private booted: Booted | undefined;
  private joining: NodeJS.Timeout | undefined;
  private changing: Promise<unknown> = Promise.resolve();

  constructor(
    readonly name: string,
    private readonly isServer: boolean,
  ) {}

  get isOn(): boolean {
    return isRunning(this.booted?.init);
  }

  /** Changes run one at a time, in the order in which they were asked for. */
  switch({ action, joinAfter }: PowerRequest): Promise<void> {
    const change = async (): Promise<void> => {
      if (action === 'off' || action === 'reboot') await this.powerOff();
      if (action === 'on' || action === 'reboot') await this.powerOn(joinAfter);
    };
    return (this.changing = this.changing.then(change, change));
  }

  private async powerOff(): Promise<void> {
    clearTimeout(this.joining);
    // The link goes first: a machine that loses power does not close its connections.
    await unplug(this.name);
    killProcess(this.booted?.init);
    await this.booted?.ended;
    this.booted = undefined;
    rmSync(initFileOf(this.name), { force: true });
  }

  private async powerOn(joinAfter: number | undefined): Promise<void> {
    if (this.isOn) return;
    // The node may have ended by itself, and left its link behind.
    await this.powerOff();
    this.booted = await (this.isServer ? bootServer : bootPlain)(this.name);
    const { init, ended } = this.booted;
    writeFileSync(initFileOf(this.name), JSON.stringify(init));
    this.inBackground(ended.then((how) => (how === 'reboot' ? this.switch({ action: 'on' }) : undefined)));
    if (joinAfter === undefined || this.isServer) return;
    this.joining = setTimeout(
      () => this.inBackground(runInside(`/proc/${init.pid}`, ['systemctl', 'default'])),
      joinAfter,
    );
  }

  private inBackground(work: Promise<unknown>): void {
    work.catch((error: unknown) => {
      appendFileSync(`${diskOf(this.name)}/var/log/boot.log`, `${messageOf(error)}\n`);
    });
  }
}
