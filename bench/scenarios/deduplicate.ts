import type { Stream } from 'weir';

export interface Change {
  key: string;
  version: number;
}

/** Lets a change through unless its key has had that version or a later one. */
export function deduplicate(changes: Stream<Change>): Stream<Change> {
  return changes
    .keyBy((change) => change.key)
    .process<Change>('dedup', (state) => {
      const latest = state.value<number>('version');
      return {
        onRecord(change, ctx) {
          const version = latest.value();
          if (version !== undefined && change.version <= version) return;
          latest.update(change.version);
          ctx.emit(change);
        },
      };
    });
}
