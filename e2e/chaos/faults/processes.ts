import { setTimeout as sleep } from 'node:timers/promises';
import pWaitFor from 'p-wait-for';
import { type FaultKind, type Strike, soon } from './fault.ts';

type Role = 'worker' | 'coordinator' | 'operator';

/** How long a replaced instance is given to do harm. */
const ZOMBIE_MS = 4000;

/** False if the process has ended. */
function signal(pid: number, name: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

/** Signals at once if it can, so as not to miss the moment that it was aimed at. */
async function signalOne(
  { world, random, hit }: Strike,
  role: Role,
  name: NodeJS.Signals,
): Promise<number | undefined> {
  const candidates = (): number[] => world.node[`${role}s`];
  if (candidates().length === 0) await soon(() => candidates().length > 0);
  const pid = random.pick(candidates());
  if (pid === undefined || !signal(pid, name)) return undefined;
  hit(`process ${pid}`);
  return pid;
}

function kill(role: Role): FaultKind {
  return {
    name: `kill ${role}`,
    leadsTo: 'restore',
    strike: async (strike) => void (await signalOne(strike, role, 'SIGKILL')),
  };
}

function freeze(role: Role): FaultKind {
  return {
    name: `freeze ${role}`,
    async strike(strike) {
      const { world } = strike;
      const pid = await signalOne(strike, role, 'SIGSTOP');
      if (pid === undefined) return;
      await sleep(strike.durationMs);
      // The operator of a node that has been cut off meanwhile stays frozen.
      if (!world.spare.operators.includes(pid)) signal(pid, 'SIGCONT');
    },
  };
}

/** The processes of a `weir run` end with it, so the next one has to launch the job again. */
const killOperator: FaultKind = {
  name: 'kill operator',
  leadsTo: 'restore',
  isSlow: true,
  async strike({ world, hit }) {
    const { node } = world;
    if (node.operators.length === 0) return;
    hit();
    await node.kill();
    if (world.node === node) node.start();
  },
};

const restartBroker: FaultKind = {
  name: 'restart broker',
  isSlow: true,
  strike({ world, hit }) {
    hit();
    return world.site.restartBroker();
  },
};

/** The job is launched on the other node, and the old instance then comes back to life beside its replacement. */
const cutNodeOff: FaultKind = {
  name: 'cut node off',
  leadsTo: 'restore',
  isSlow: true,
  async strike({ world, random, hit }) {
    const { node: old, spare, ledger } = world;
    if (!(await soon(() => old.workers.length > 0))) return;
    await old.cutOff();
    // There is one operator, and the old node no longer hears from it.
    for (const pid of old.operators) signal(pid, 'SIGSTOP');
    hit();
    [world.node, world.spare] = [spare, old];
    const { deployments } = ledger.counts;
    world.apply();
    spare.start();
    await pWaitFor(() => ledger.counts.deployments > deployments);
    await sleep(random.between(0, 2000));
    await old.reconnect();
    await sleep(ZOMBIE_MS);
    await old.kill();
  },
};

export const PROCESS_FAULTS: FaultKind[] = [
  kill('worker'),
  kill('coordinator'),
  killOperator,
  freeze('worker'),
  freeze('coordinator'),
  freeze('operator'),
  restartBroker,
  cutNodeOff,
];
