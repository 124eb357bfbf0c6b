import assert from 'node:assert/strict';
import { test } from 'node:test';
import { refusalOf } from './http-access.ts';

const POD = { peer: '10.0.0.7', host: '10.0.0.9:8081' };
const CASES = [
  ['a read on loopback', {}, undefined],
  ['a read through a port-forward over IPv6', { peer: '::1', host: '[::1]:9000' }, undefined],
  ["the dashboard's own read", { 'sec-fetch-site': 'same-origin', origin: 'http://localhost:8081' }, undefined],
  ['a link to the dashboard', { url: '/', 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' }, undefined],
  ['a scrape from another pod', { ...POD, url: '/metrics' }, undefined],
  ['a scrape by the name of a Service', { ...POD, host: 'totals.prod.svc', url: '/metrics' }, undefined],
  ['a change with the token', { ...POD, method: 'POST', hasToken: true }, undefined],
  ['a read from another pod', POD, 401],
  ['a read from another pod that says it is local', { peer: POD.peer }, 401],
  ["a read that a mesh's sidecar passes on", { peer: '127.0.0.6' }, 401],
  ['a read that a proxy passes on', { 'x-forwarded-for': '10.0.0.7' }, 401],
  ['a change on loopback', { method: 'POST' }, 401],
  ['a read by a name that was pointed at loopback', { host: 'localhost.other.example:8081' }, 403],
  ['a scrape by such a name', { host: 'other.example:8081', url: '/metrics' }, 403],
  ['a read without a Host', { host: undefined }, 403],
  ['a read by a page on another port', { origin: 'http://localhost:3000' }, 403],
  ['a read by a sandboxed page', { origin: 'null' }, 403],
  ["another site's script tag", { 'sec-fetch-site': 'cross-site' }, 403],
  ["another site's frame", { url: '/', 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'iframe' }, 403],
  [
    "another site's change, even with the token",
    { method: 'POST', hasToken: true, origin: 'http://other.example' },
    403,
  ],
];

for (const [name, given, status] of CASES) {
  test(`${name} is ${status ? `refused with ${status}` : 'served'}`, () => {
    const { method = 'GET', url = '/jobs', peer = '127.0.0.1', hasToken = false, ...headers } = given;
    const request = { method, url, headers: { host: 'localhost:8081', ...headers }, socket: { remoteAddress: peer } };
    assert.equal(refusalOf(request, hasToken)?.status, status);
  });
}
