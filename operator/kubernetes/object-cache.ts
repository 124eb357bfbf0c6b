/** The objects of one resource, grouped by the job they belong to. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type KubernetesObject, makeInformer } from '@kubernetes/client-node';
import { type KubeApi, pathOf, type Resource } from './kube-api.ts';

/** A watch can miss events with no error, so nothing rests on one for longer than this. */
const RELIST_MS = 10 * 60_000;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 15_000;

export interface CacheSettings<T> {
  resource: Resource;
  labelSelector?: string;
  keyOf(object: T): string;
  /** Deletes, in place, what is large and not needed. */
  trim?(object: T): void;
  onChange(key: string): void;
  onError(error: unknown): void;
}

/** By job key, then by the object's name. */
type Groups<T> = Map<string, Map<string, T>>;

export class ObjectCache<T extends KubernetesObject> {
  readonly #api: KubeApi;
  readonly #settings: CacheSettings<T>;
  readonly #synced = Promise.withResolvers<void>();
  #groups: Groups<T> = new Map();

  constructor(api: KubeApi, settings: CacheSettings<T>) {
    this.#api = api;
    this.#settings = settings;
  }

  /** Resolves after the first full listing. Until then, absence means nothing. */
  get synced(): Promise<void> {
    return this.#synced.promise;
  }

  of(key: string): T[] {
    return [...(this.#groups.get(key)?.values() ?? [])];
  }

  /** An informer stays stopped after an error and never lists twice, so each round takes a new one. */
  async run(signal: AbortSignal): Promise<void> {
    let retryMs = FIRST_RETRY_MS;
    while (!signal.aborted) {
      const began = Date.now();
      await this.#round(signal).catch(async (error) => {
        if (signal.aborted) return;
        this.#settings.onError(error);
        retryMs = Date.now() - began > LAST_RETRY_MS ? FIRST_RETRY_MS : Math.min(retryMs * 2, LAST_RETRY_MS);
        await sleep(retryMs, undefined, { signal }).catch(() => {});
      });
    }
  }

  async #round(signal: AbortSignal): Promise<void> {
    const { resource, labelSelector, onChange } = this.#settings;
    const list = () => this.#api.list<T>(resource, labelSelector);
    const informer = makeInformer<T>(this.#api.config, pathOf(resource), list, labelSelector);
    const groups: Groups<T> = new Map();
    const failed = new AbortController();
    informer.on('add', (object) => this.#store(groups, object, true));
    informer.on('update', (object) => this.#store(groups, object, true));
    informer.on('delete', (object) => this.#store(groups, object, false));
    informer.on('error', (error) => failed.abort(error));
    try {
      await informer.start();
      failed.signal.throwIfAborted();
      const keys = new Set([...this.#groups.keys(), ...groups.keys()]);
      this.#groups = groups;
      this.#synced.resolve();
      for (const key of keys) onChange(key);
      await sleep(RELIST_MS, undefined, { signal: AbortSignal.any([signal, failed.signal]) }).catch(() => {});
      failed.signal.throwIfAborted();
    } finally {
      await informer.stop();
    }
  }

  #store(groups: Groups<T>, object: T, exists: boolean): void {
    const { keyOf, trim, onChange } = this.#settings;
    const key = keyOf(object);
    const group = groups.get(key) ?? new Map<string, T>();
    // The informer holds the same object, so trimming a copy would save nothing.
    delete object.metadata!.managedFields;
    trim?.(object);
    if (exists) group.set(object.metadata!.name!, object);
    else group.delete(object.metadata!.name!);
    if (group.size > 0) groups.set(key, group);
    else groups.delete(key);
    if (groups === this.#groups) onChange(key);
  }
}
