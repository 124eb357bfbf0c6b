/** One pass over one job: observe, decide, save the intent, act. Both platforms run this. */
import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../../api/errors.ts';
import { jobStorage } from '../../api/revision.ts';
import { type Status, statusSchema } from '../../api/status.ts';
import { decide } from './decide.ts';
import { releaseFor, requestOf } from './launch-release.ts';
import type { Action, Moment, ObservedDeployment, Pace, Target } from './model.ts';
import {
  type Desired,
  LaunchRefused,
  NoRoom,
  type PlacedDeployment,
  type Platform,
  type Snapshot,
} from './platform.ts';

export interface PassResult {
  status: Status;
  pace: Pace;
  /** Of the actions that failed. The next pass takes them again. */
  errors: unknown[];
}

function currentMoment(): Moment {
  return { now: Date.now(), freshId: randomBytes(5).toString('hex') };
}

function targetOf({ release, invalid, ...wish }: Desired): Target {
  if (!release) return { ...wish, invalid };
  const { id: revision, storage, parallelism, fromSavepoint, checkpoint } = release.revision;
  const request = requestOf(release);
  return {
    ...wish,
    version: {
      ...release.policy,
      revision,
      edition: release.edition,
      request,
      storageUrl: storage.url,
      jobUrl: jobStorage(release.revision).url,
      parallelism,
      checkpoint,
      fromSavepoint,
    },
  };
}

async function withReport(
  { client, ...deployment }: PlacedDeployment,
  { release }: Desired,
): Promise<ObservedDeployment> {
  const monitoring = release && { alerts: release.policy.alerts, metrics: release.policy.metrics };
  // Silence is an observation like any other: the pod is starting, or gone.
  const report = await client?.report(monitoring).catch(() => undefined);
  // An address can pass to another pod.
  return { ...deployment, report: report?.deployment === deployment.id ? report : undefined };
}

export class Reconciler {
  readonly #platform: Platform;
  readonly #moment: () => Moment;
  /** Deployments that the last pass could not create, so that the status can say why. */
  #unlaunched: ObservedDeployment[] = [];

  constructor(platform: Platform, moment: () => Moment = currentMoment) {
    this.#platform = platform;
    this.#moment = moment;
  }

  /** Throws, having taken no action, if it cannot observe the job or save its status. */
  async pass(): Promise<PassResult> {
    const snapshot = await this.#platform.observe();
    const reports = snapshot.deployments.map((placed) => withReport(placed, snapshot.desired));
    const deployments = this.#withLaunchFailures(await Promise.all(reports));
    const observed = { deployments, spareVolumes: snapshot.spareVolumes };
    const decision = decide(targetOf(snapshot.desired), snapshot.status, observed, this.#moment());

    // As it will be read back: without undefined members, or any that a newer runtime reports.
    const status = statusSchema.parse(JSON.parse(JSON.stringify(decision.status)));
    if (!isDeepStrictEqual(status, snapshot.status)) await this.#platform.saveStatus(status);
    for (const event of decision.events) this.#platform.record(event);

    this.#unlaunched = [];
    const outcomes = await Promise.allSettled(decision.actions.map((action) => this.#act(action, snapshot, status)));
    const errors = outcomes.filter((outcome) => outcome.status === 'rejected').map(({ reason }) => reason);
    return { status, pace: decision.pace, errors };
  }

  #withLaunchFailures(deployments: ObservedDeployment[]): ObservedDeployment[] {
    const byId = new Map(deployments.map((seen) => [seen.id, seen]));
    for (const failed of this.#unlaunched) {
      const seen = byId.get(failed.id);
      if (!seen?.complete) byId.set(failed.id, { ...failed, ...seen, trouble: failed.trouble });
    }
    return [...byId.values()];
  }

  async #act(action: Action, snapshot: Snapshot, status: Status): Promise<void> {
    if (action.kind === 'freeVolume') return this.#platform.freeVolume(action.volume);
    const clientOf = (deployment: string): PlacedDeployment['client'] =>
      snapshot.deployments.find(({ id }) => id === deployment)?.client;
    const client = clientOf(action.deployment);
    switch (action.kind) {
      case 'deploy':
        return this.#deploy(action.deployment, snapshot, status);
      case 'follow': {
        const predecessor = clientOf(action.predecessor)?.url;
        return predecessor ? client?.follow({ predecessor, requestId: action.requestId }) : undefined;
      }
      case 'activate':
        return client?.activate();
      case 'stop':
        return client?.stop({ requestId: action.requestId, drain: action.drain });
      case 'savepoint':
        return void (await client?.savepoint(action.request));
      case 'retain':
        return client?.retain(action.request);
      case 'remove':
        return this.#platform.remove(action.deployment);
    }
  }

  async #deploy(id: string, { desired }: Snapshot, status: Status): Promise<void> {
    try {
      await this.#platform.deploy(id, await releaseFor(id, status, desired.release, this.#platform.shelf));
    } catch (error) {
      const { revision } = status.attempt?.id === id ? status.attempt : status.deployment!;
      const trouble = {
        reason: 'LaunchFailed',
        message: messageOf(error),
        fatal: error instanceof LaunchRefused,
        noRoom: error instanceof NoRoom,
      };
      this.#unlaunched.push({ id, revision, createdAt: new Date().toISOString(), complete: false, trouble });
      throw error;
    }
  }
}
