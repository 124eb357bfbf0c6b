import { isTree } from '../../api/flink/configuration.ts';

/** One volume may be mounted twice, so a mount goes by its path. */
function identityOf(item: unknown): unknown {
  return isTree(item) ? (item.mountPath ?? item.name) : undefined;
}

function overlayList(base: unknown[], patch: unknown[]): unknown[] {
  if (![...base, ...patch].every(identityOf)) return patch;
  const twinIn = (list: unknown[], item: unknown): unknown =>
    list.find((other) => identityOf(other) === identityOf(item));
  return [...base.map((item) => overlay(item, twinIn(patch, item))), ...patch.filter((item) => !twinIn(base, item))];
}

/** Lays `patch` over `base` as Kubernetes does a pod's: objects and lists of named items merge, and the rest is replaced. */
export function overlay<T>(base: T, patch: unknown): T {
  if (patch === undefined) return base;
  if (Array.isArray(base) && Array.isArray(patch)) return overlayList(base, patch) as T;
  if (!isTree(base) || !isTree(patch)) return patch as T;
  const patched = Object.entries(patch).map(([key, value]) => [key, overlay(base[key], value)]);
  return { ...base, ...Object.fromEntries(patched) };
}
