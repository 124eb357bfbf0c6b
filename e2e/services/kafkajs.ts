/**
 * kafkajs, with `read_committed` put right. It takes the broker's list of aborted transactions to be in the order of
 * their starts, but that is in the order of their ends. Where several overlap, it then shows aborted records and hides
 * committed ones. Its own filter is right for one producer, so it is run once for each.
 */
import { createRequire } from 'node:module';

type Filter = (fetched: { messages: unknown[]; abortedTransactions?: { producerId: string }[] }) => unknown[];

const require = createRequire(import.meta.url);
const FILTER = require.resolve('kafkajs/src/consumer/filterAbortedMessages.js');
if (require.cache[FILTER]) throw new Error('kafkajs has been loaded already: import it from this file');
const filterForOne: Filter = require(FILTER);

const filterForAll: Filter = ({ messages, abortedTransactions }) =>
  Map.groupBy(abortedTransactions ?? [], ({ producerId }) => producerId)
    .values()
    .reduce((kept, own) => filterForOne({ messages: kept, abortedTransactions: own }), messages);
require.cache[FILTER]!.exports = filterForAll;

export const kafkajs: typeof import('kafkajs') = require('kafkajs');
