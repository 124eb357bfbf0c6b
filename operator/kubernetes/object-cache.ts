/** The objects of one resource, in groups, kept up to date by listing and then watching. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { KubernetesObject } from '@kubernetes/client-node';
import type { KubeApi, Selection } from './kube-api.ts';

/** Short, because only its failure to end tells a dead connection from a quiet one. */
const WATCH_SECONDS = 30;
/** Nothing rests on watches alone for longer than this. */
const RELIST_MS = 30 * 60_000;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 15_000;

export interface CacheSettings<T> extends Omit<Selection, 'namespace'> {
  /** All of them when empty. */
  namespaces?: string[];
  watchSeconds?: number;
  /** Begins with the object's namespace, if it has one. */
  keyOf(object: T): string;
  /** Deletes, in place, what is not needed. A change to that alone is no change. */
  trim?(object: T): void;
  onChange(key: string): void;
  onError(error: unknown): void;
}

/** By key. A group is never changed in place. */
type Groups<T> = Map<string, T[]>;

export class ObjectCache<T extends KubernetesObject> {
  readonly #api: KubeApi;
  readonly #settings: CacheSettings<T>;
  /** By namespace, where '' is all of them. Each is absent until its first full listing. */
  readonly #listed = new Map<string, Groups<T>>();

  constructor(api: KubeApi, settings: CacheSettings<T>) {
    this.#api = api;
    this.#settings = settings;
  }

  of(key: string): T[] {
    return this.#groupsFor(key)?.get(key) ?? [];
  }

  all(): T[] {
    return [...this.#listed.values()].flatMap((groups) => [...groups.values()].flat());
  }

  /** Until it does, absence means nothing. One namespace that cannot be listed holds up no other. */
  knows(key: string): boolean {
    return this.#groupsFor(key) !== undefined;
  }

  start(signal: AbortSignal): void {
    const { namespaces = [] } = this.#settings;
    for (const namespace of namespaces.length > 0 ? namespaces : ['']) void this.#run(namespace, signal);
  }

  #groupsFor(key: string): Groups<T> | undefined {
    return this.#listed.get('') ?? this.#listed.get(key.split('/', 1)[0]!);
  }

  async #run(namespace: string, signal: AbortSignal): Promise<void> {
    let retryMs = FIRST_RETRY_MS;
    while (!signal.aborted) {
      const began = Date.now();
      try {
        await this.#watch(namespace, await this.#list(namespace), signal);
      } catch (error) {
        if (signal.aborted) return;
        this.#settings.onError(error);
        retryMs = Date.now() - began > LAST_RETRY_MS ? FIRST_RETRY_MS : Math.min(retryMs * 2, LAST_RETRY_MS);
        await sleep(retryMs, undefined, { signal }).catch(() => {});
      }
    }
  }

  async #list(namespace: string): Promise<string> {
    const before: Groups<T> = this.#listed.get(namespace) ?? new Map();
    const groups: Groups<T> = new Map();
    let version = '';
    for await (const page of this.#api.list<T>({ ...this.#settings, namespace })) {
      for (const object of page.items) this.#store(groups, object, true);
      version = page.metadata!.resourceVersion!;
    }
    this.#listed.set(namespace, groups);
    for (const key of new Set([...before.keys(), ...groups.keys()])) {
      if (!isDeepStrictEqual(before.get(key), groups.get(key))) this.#settings.onChange(key);
    }
    return version;
  }

  async #watch(namespace: string, from: string, signal: AbortSignal): Promise<void> {
    const { watchSeconds = WATCH_SECONDS, onChange } = this.#settings;
    const groups = this.#listed.get(namespace)!;
    const selection = { ...this.#settings, namespace };
    const relistAt = Date.now() + RELIST_MS * (1 + Math.random());
    let version = from;
    while (Date.now() < relistAt && !signal.aborted) {
      // A proxy that ends every watch at once must not cause a stream of requests.
      const pause = sleep(FIRST_RETRY_MS);
      for await (const { type, object } of this.#api.watch<T>(selection, version, watchSeconds, signal)) {
        version = object.metadata!.resourceVersion!;
        const changed = type !== 'BOOKMARK' && this.#store(groups, object, type !== 'DELETED');
        if (changed) onChange(changed);
      }
      await pause;
    }
  }

  /** Gives the key of the group, if that has changed. */
  #store(groups: Groups<T>, object: T, exists: boolean): string | undefined {
    const key = this.#settings.keyOf(object);
    // A watch sends these and a listing does not.
    delete object.apiVersion;
    delete object.kind;
    delete object.metadata!.managedFields;
    // It is a second copy of the object: for a Secret, with its data.
    delete object.metadata!.annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
    this.#settings.trim?.(object);
    const before = groups.get(key) ?? [];
    const others = before.filter(({ metadata }) => metadata!.name !== object.metadata!.name);
    const group = exists
      ? [...others, object].sort((a, b) => (a.metadata!.name! < b.metadata!.name! ? -1 : 1))
      : others;
    if (group.length > 0) groups.set(key, group);
    else groups.delete(key);
    return isDeepStrictEqual(before, group) ? undefined : key;
  }
}
