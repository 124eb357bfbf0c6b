// The Kafka connectors against a real broker, which all the suites share.
import { after, before } from 'node:test';
import { broker } from './kafka/broker.ts';
import './kafka/source.ts';
import './kafka/sink.ts';
import './kafka/recovery.ts';
import './kafka/tables.ts';
import './kafka/outages.ts';
import './kafka/connection.ts';

before(() => broker.start());
after(() => broker.stop());
