import assert from 'node:assert/strict';
import { test } from 'node:test';

test('the package offers this module as weir/testing', () => {
  assert.equal(import.meta.resolve('weir/testing'), import.meta.resolve('../../dist/runtime/sdk/testing.js'));
});
