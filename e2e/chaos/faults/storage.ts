import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from '../random.ts';
import { type Call, passOn } from '../storage-proxy.ts';
import { type FaultKind, soon } from './fault.ts';

const REFUSALS: [status: number, code: string][] = [
  [500, 'InternalError'],
  [503, 'SlowDown'],
  // Not tried again, so it fails a checkpoint or the job.
  [403, 'AccessDenied'],
];

type Behaviour = (call: Call, fault: { random: Random; over: Promise<void> }) => Promise<void>;

/** Its time runs from the first call that it hits. */
function storageFault(name: string, behave: Behaviour): FaultKind {
  return {
    name,
    async strike({ world: { proxy }, random, durationMs, hit }) {
      const { promise: over, resolve: end } = Promise.withResolvers<void>();
      let calls = 0;
      const handle = (call: Call): Promise<void> => {
        if (calls++ === 0) hit();
        return behave(call, { random, over });
      };
      proxy.faults.push(handle);
      if (await soon(() => calls > 0)) await sleep(durationMs);
      proxy.faults.splice(proxy.faults.indexOf(handle), 1);
      end();
    },
  };
}

export const STORAGE_FAULTS: FaultKind[] = [
  storageFault('slow storage', async (call, { random }) => {
    await sleep(random.between(50, 500));
    await call.forward();
    await sleep(random.between(50, 500));
    call.reply();
  }),
  storageFault('failing storage', async (call, { random }) => call.refuse(...random.pick(REFUSALS)!)),
  storageFault('silent storage', async (call, { random, over }) => {
    await over;
    if (random.chance(50)) await passOn(call);
    else call.hangUp();
  }),
  storageFault('lost replies', async (call) => {
    await call.forward();
    call.hangUp();
  }),
];
