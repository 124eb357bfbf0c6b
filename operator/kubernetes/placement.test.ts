import assert from 'node:assert/strict';
import { test } from 'node:test';
import { placementOf } from './placement.ts';

const NOW = Date.parse('2027-01-01T12:00:00Z');
const PATIENCE = { nodeLossMs: 120_000, drainMs: 300_000 };
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();

const running = (age = 9000) => ({ metadata: { name: 'p', creationTimestamp: ago(age) }, spec: { nodeName: 'n' } });
const pending = (age, message) => ({
  ...running(age),
  spec: {},
  status: { conditions: [{ type: 'PodScheduled', status: 'False', message }] },
});
const node = (status, seconds) => ({
  status: { conditions: [{ type: 'Ready', status, lastTransitionTime: ago(seconds) }] },
});
const cordoned = (seconds) => ({
  ...node('True', 9000),
  spec: { taints: [{ key: 'node.kubernetes.io/unschedulable', timeAdded: ago(seconds) }] },
});
const TIED = "1 node(s) didn't match PersistentVolume's node affinity";

const CASES = {
  'a healthy node': [running(), node('True', 5), ''],
  'a node that may still return': [running(), node('Unknown', 119), 'NodeNotReady'],
  'a node that has not returned': [running(), node('Unknown', 120), 'NodeLost displaced lost'],
  'a node that has been deleted': [running(), undefined, 'NodeLost displaced lost'],
  'a node too new to have been seen': [running(1), undefined, 'NodeNotReady'],
  'a drain': [running(), cordoned(299), 'NodeDraining displaced'],
  'a drain that has waited long enough': [running(), cordoned(300), 'NodeDraining displaced overdue'],
  'a cordon that it tolerates': [running(5), cordoned(10), 'overdue'],
  'a volume that it has begun to wait for': [pending(119, TIED), undefined, ''],
  'a volume that it cannot reach': [pending(120, TIED), undefined, 'VolumeUnavailable displaced'],
  'a full cluster': [pending(9000, '2 Insufficient memory'), undefined, ''],
};

for (const [name, [pod, host, expected]] of Object.entries(CASES)) {
  test(`a pod with ${name}`, () => {
    const { displaced, trouble, isLost, isOverdue } = placementOf(pod, host, PATIENCE, NOW);
    const words = [(displaced ?? trouble)?.reason, displaced && 'displaced', isLost && 'lost', isOverdue && 'overdue'];
    assert.equal(words.filter(Boolean).join(' '), expected);
  });
}
