/** A partitioned log of orders and a transactional sink for their totals, both strict about the protocol. */
import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineJob } from '../runtime/sdk/job.ts';
import { assertExactlyOnce, makeOrders } from './totals.ts';

const PARTITIONS = [0, 1, 2];

export class OrderLog {
  kind = 'log';
  orders = [];
  ended = false;

  send(count = 150) {
    this.orders.push(...makeOrders(this.orders.length, count));
  }

  async open({ workerIndex, parallelism, restored }) {
    const own = PARTITIONS.filter((partition) => partition % parallelism === workerIndex);
    const positions = new Map(own.map((partition) => [partition, restored?.get(`${partition}`) ?? 0]));
    let isFirst = true;
    const read = async () => {
      if (!isFirst) await sleep(2);
      const end = this.orders.length;
      if (!isFirst && this.ended && positions.values().every((position) => position === end)) return undefined;
      isFirst = false;
      return own.map((partition) => {
        const records = this.orders.slice(positions.get(partition)).filter(({ id }) => id % 3 === partition);
        positions.set(partition, end);
        return { split: `${partition}`, records: structuredClone(records), position: end, status: 'caughtUp' };
      });
    };
    return { read };
  }
}

export class TotalsSink {
  kind = 'totals';
  /** In the order of their commits. */
  results = [];
  /** All that writers were ever given. */
  written = 0;
  #open = new Map();
  #committed = new Set();

  get openTransactions() {
    return this.#open.size;
  }

  /** As a broker does when their time is up. */
  expireTransactions() {
    this.#open.clear();
  }

  async recover({ jobId, epoch, pending, abandoned }) {
    for (const { transaction, fetchBackup, replace } of pending) {
      let id = transaction;
      if (!this.#open.has(id) && !this.#committed.has(id)) {
        id = `${transaction} again in ${epoch}`;
        const records = JSON.parse(await readFile(await fetchBackup(), 'utf8'));
        await replace(id);
        this.#open.set(id, { jobId, epoch, records });
      }
      this.#commit(id);
    }
    for (const [id, open] of this.#open) {
      if (open.jobId === jobId && abandoned.some((shape) => shape.epoch === open.epoch)) this.#open.delete(id);
    }
  }

  async open({ jobId, epoch, workerIndex, scratch }) {
    let unprepared = [];
    let count = 0;
    return {
      write: (record) => {
        this.written++;
        unprepared.push({ ...record });
      },
      prepare: async () => {
        const records = unprepared;
        if (records.length === 0) return undefined;
        unprepared = [];
        const transaction = `${jobId} ${epoch} ${workerIndex} ${++count}`;
        const backup = join(scratch, `${count}`);
        this.#open.set(transaction, { jobId, epoch, records });
        await writeFile(backup, JSON.stringify(records));
        return { transaction, backup };
      },
      commit: async (transaction) => this.#commit(transaction),
    };
  }

  assertExactlyOnce(log) {
    assertExactlyOnce(log.orders, this.results);
  }

  #commit(id) {
    if (this.#committed.has(id)) return;
    assert.ok(this.#open.has(id), `transaction ${id} was aborted`);
    this.results.push(...this.#open.get(id).records);
    this.#open.delete(id);
    this.#committed.add(id);
  }
}

/** `declare` may add states of its own, and gives what to do with each order. */
export function totalsJob(log, sink, { uid = 'totals', declare } = {}) {
  return defineJob((job) => {
    job
      .source('orders', log)
      .keyBy((order) => order.customer)
      .process(uid, (state) => {
        const total = state.value('total');
        const more = declare?.(state);
        return {
          onRecord(order, ctx) {
            total.update((total.value() ?? 0) + order.amount);
            more?.(order, ctx);
            ctx.emit({ order: order.id, customer: order.customer, total: total.value() });
          },
          onTimer() {},
        };
      })
      .sink('out', sink);
  });
}
