/** What Argo CD and Flux make of a StreamJob. */
import { readFileSync } from 'node:fs';
import { LuaFactory } from 'wasmoon';
import type { StreamJob } from '../api/stream-job.ts';

const SCRIPT = readFileSync(new URL('../charts/weir/argocd/streamjob-health.lua', import.meta.url), 'utf8');
const lua = await new LuaFactory().createEngine({ enableProxy: false });
// Argo CD opens the base functions only.
lua.doStringSync('string, table, math, os, io = nil');

export function argoHealth(job: StreamJob): { status: string; message: string } {
  lua.global.set('obj', job);
  return lua.doStringSync(SCRIPT);
}

/** The rules that kstatus, and so Flux, applies to a kind that it does not know. */
export function kstatus({ metadata, status }: StreamJob): 'InProgress' | 'Failed' | 'Current' {
  const is = (type: string, value: string): boolean =>
    status?.conditions.some((condition) => condition.type === type && condition.status === value) ?? false;
  if ((status && status.observedGeneration !== metadata.generation) || is('Reconciling', 'True')) return 'InProgress';
  if (is('Stalled', 'True')) return 'Failed';
  return is('Ready', 'False') ? 'InProgress' : 'Current';
}
