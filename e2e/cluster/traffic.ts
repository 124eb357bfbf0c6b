/** A steady stream of orders, and the committed results. */
import { setTimeout as sleep } from 'node:timers/promises';
import { assertExactlyOnce, CUSTOMERS, makeOrders } from '../../test/totals.ts';
import { connectProducer, sendOrders, watchTotals } from './orders.ts';
import { services, until } from './stage.ts';

/** No gap in the results can be measured more finely than this. */
export const FEED_INTERVAL_MS = 20;
const ORDERS_PER_FEED = 5;

export class Traffic {
  #topics;
  #sent;
  #producer;
  #feeding = true;
  #feeder;
  #reader;

  static async start(topics, alreadySent = 0) {
    const traffic = new Traffic();
    traffic.#topics = topics;
    traffic.#sent = alreadySent;
    traffic.#reader = await readResults(topics.totals);
    traffic.#producer = await connectProducer(services.brokers);
    traffic.#feeder = (async () => {
      for (; traffic.#feeding; await sleep(FEED_INTERVAL_MS)) await traffic.#send(ORDERS_PER_FEED);
    })();
    return traffic;
  }

  get results() {
    return this.#reader.results;
  }

  /** Waits for the committed result of every order so far, and of some that are yet to be sent. */
  async caughtUp() {
    const orders = makeOrders(0, this.#sent + (this.#feeding ? 2 * CUSTOMERS : 0));
    await until(`the results of ${orders.length} orders`, () =>
      orders.every(({ id }) => this.#reader.answered.has(id)),
    );
  }

  /** Ends the input, and throws unless each order has had exactly one result, and the right one. */
  async finish() {
    await this.#stopFeeding();
    // One last order for each customer: its result comes after anything else that was committed to its partition.
    await this.#send(CUSTOMERS);
    await this.caughtUp();
    assertExactlyOnce(makeOrders(0, this.#sent), this.results);
  }

  async close() {
    await this.#stopFeeding();
    await Promise.all([this.#producer.disconnect(), this.#reader.consumer.disconnect()]);
  }

  async #stopFeeding() {
    this.#feeding = false;
    await this.#feeder;
  }

  async #send(count) {
    await sendOrders(this.#producer, this.#topics.orders, this.#sent, count);
    this.#sent += count;
  }
}

export async function readResults(topic) {
  const results = [];
  const answered = new Set();
  const consumer = await watchTotals(services.brokers, topic, (result) => {
    results.push(result);
    answered.add(result.order);
  });
  return { results, answered, consumer };
}
