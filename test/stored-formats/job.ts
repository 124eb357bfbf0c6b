/** The job whose state the fixtures hold. Its uids, state names and input must stay as they are. */
import { serialize } from 'node:v8';
import { defineJob, session } from '../../runtime/sdk/index.ts';

export const MADE_AT = Date.UTC(2027, 0, 1);
export const DAY_MS = 86_400_000;
export const KEYS = ['ann', 7, 2n ** 70n, true, ['pair', 1], 'long'.repeat(500)];
export const ORDERS = Array.from({ length: 120 }, (_, id) => ({ id, key: KEYS[id % KEYS.length] }));

/** One of each kind of plain data. */
export const richValue = (id) => ({
  id,
  plain: [undefined, null, true, false, -1.5, 2n ** 80n, 'ascii', 'üñí 字', '\ud800'],
  date: new Date(MADE_AT + id),
  map: new Map([[id, new Set(['a'])]]),
  bytes: [Buffer.of(id), Float64Array.of(id / 2)],
});

const IDS = {
  create: () => [],
  add: (ids, { id }) => [...ids, id],
  merge: (a, b) => [...a, ...b],
  result: (ids) => ids,
};

/** It emits only when timers fire, and then all that it holds. */
export function fixtureJob({ log, sink }, onOrder = () => {}) {
  return defineJob((job) => {
    const orders = job.source('orders', log, { eventTime: ({ id }) => id, outOfOrder: '1d' });
    const keyed = orders.keyBy(({ key }) => key);
    const states = keyed.connect(orders.filter(({ id }) => id % 40 === 0).broadcast()).process('states', (state) => {
      const [value, expiring] = [state.value('value'), state.value('expiring', { ttl: '2d' })];
      const [list, map] = [state.list('list'), state.map('map')];
      const [sum, all] = [state.reducing('sum', (a, b) => a + b), state.aggregating('all', IDS)];
      const [split, union, rules] = [state.splitList('split'), state.unionList('union'), state.broadcast('rules')];
      return {
        onBroadcast: ({ id }) => rules.put(id, `rule ${id}`),
        onRecord(order, ctx) {
          const { id } = order;
          onOrder(order);
          value.update(richValue(id));
          expiring.update(id);
          list.add(id);
          map.put(id, `order ${id}`);
          map.remove(id - 2 * KEYS.length);
          sum.add(id);
          all.add(order);
          split.add(id);
          if (id >= ORDERS.length / 2) union.add(id);
          ctx.timers.onEventTime(1000 + (id % KEYS.length));
          ctx.timers.onProcessingTime(MADE_AT + DAY_MS);
        },
        onTimer(time, ctx) {
          const timer = { from: ctx.timeDomain, key: ctx.key, time, expiring: expiring.value() };
          if (ctx.timeDomain === 'processing') return ctx.emit(timer);
          const sorted = (ids) => ids.get().toSorted((a, b) => a - b);
          ctx.emit({
            ...timer,
            keyed: { value: value.value(), list: list.get(), map: [...map.entries()], sum: sum.get(), all: all.get() },
            operator: {
              split: sorted(split),
              union: sorted(union),
              rules: [...rules.entries()].sort(([a], [b]) => a - b),
            },
          });
        },
      };
    });
    const sessions = keyed.window(session('1s')).aggregate('sessions', IDS);
    states
      .union(sessions.map((window) => ({ from: 'window', ...window })))
      // The sink keeps JSON, which cannot hold every value.
      .map((result) => ({ hex: serialize(result).toString('hex') }))
      .sink('out', sink);
  });
}
