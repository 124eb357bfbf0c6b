/** A TaskManager's resources and pod template, as those of a StreamJob's pods. */
import type { V1Container } from '@kubernetes/client-node';
import { parseSize } from '../units.ts';
import type { Secrets } from './job-arguments.ts';
import { mebibytes } from './memory-keys.ts';
import type { FlinkPodTemplate, FlinkTaskManager } from './resources.ts';
import type { Tree } from './spec-fields.ts';

const MAIN_CONTAINER = 'flink-main-container';

/** To Flink `2048m` is 2 GiB, and to Kubernetes it is two bytes. */
function withMemory(amounts: Record<string, string | undefined> = {}): Record<string, string | undefined> {
  return { ...amounts, memory: amounts.memory && mebibytes(parseSize(amounts.memory)) };
}

/** Throws a RangeError. Like Flink, it limits memory to what is requested. */
export function importResources({ resource, resources }: FlinkTaskManager): Tree | undefined {
  if (!resource && !resources) return undefined;
  const { cpu, memory, ephemeralStorage } = resource ?? {};
  const requests = withMemory({ cpu, memory, 'ephemeral-storage': ephemeralStorage, ...resources?.requests });
  const limits = withMemory(resources?.limits);
  return { requests, limits: { ...limits, memory: limits.memory ?? requests.memory } };
}

export function importPodTemplate({ metadata, spec }: FlinkPodTemplate, secrets: Secrets): Tree {
  const converted = (given: V1Container): V1Container => {
    const container = secrets.outOf(given);
    // What it runs is Flink.
    const { image, command, args, ...rest } = container;
    return container.name === MAIN_CONTAINER ? { ...rest, name: 'job' } : container;
  };
  return {
    metadata,
    spec: spec && {
      ...spec,
      containers: spec.containers?.map(converted),
      initContainers: spec.initContainers?.map(converted),
    },
  };
}
