import { messageOf } from '../../api/errors.ts';
import { StepError } from '../dataflow/step-error.ts';
import type { Logger } from '../sdk/connector.ts';
import { type Failure, JobFailure } from '../worker/protocol.ts';

const LONGEST_MESSAGE = 4000;

/** By the name of the error, or of any of its causes. */
const REASONS: Record<string, string> = {
  CodeError: 'CodeInvalid',
  LocalDamageError: 'VolumeDamaged',
  SavepointError: 'SavepointUnusable',
  StorageError: 'StorageUnreachable',
  StoredDataError: 'StoredStateUnusable',
};

/** A broker, or a service that the job calls, does not answer. */
function isOutage({ name, code, retriable }: Error & { code?: unknown; retriable?: boolean }): boolean {
  const isNetwork = /^E(CONN|HOSTUNREACH|NETUNREACH|TIMEDOUT|PIPE|AI_AGAIN)/.test(String(code));
  return isNetwork || retriable === true || name === 'TimeoutError';
}

/** All that a process says about itself passes through here, which is what keeps secrets out of logs and status. */
export class Reporter implements Logger {
  private readonly origin: string;
  private readonly secrets: readonly string[];

  constructor(origin: string, secrets: readonly string[]) {
    this.origin = origin;
    this.secrets = secrets.toSorted((a, b) => b.length - a.length);
  }

  info(message: string): void {
    console.error(`${new Date().toISOString()} ${this.origin}: ${this.redact(message)}`);
  }

  warn(message: string): void {
    this.info(`warning: ${message}`);
  }

  failure(error: unknown, fallbackReason: string): Failure {
    if (error instanceof JobFailure) return { reason: error.reason, message: error.message, record: error.record };
    const causes: Error[] = [];
    for (let cause = error; cause instanceof Error && causes.length < 10; cause = cause.cause) causes.push(cause);
    const known = causes.map(({ name }) => REASONS[name]).findLast(Boolean);
    const reason =
      known ?? (fallbackReason === 'WorkerFailed' && causes.some(isOutage) ? 'ServiceUnreachable' : undefined);
    const frame = known === undefined ? userFrame(causes.at(-1)) : undefined;
    const message = this.redact(`${messageOf(error)}${frame ? ` (at ${frame})` : ''}`).slice(0, LONGEST_MESSAGE);
    // Only a fault of the job's own is the record's.
    const record = reason === undefined ? causes.find((cause) => cause instanceof StepError)?.record : undefined;
    const failure = { reason: reason ?? fallbackReason, message };
    return record ? { ...failure, record: { ...record, position: this.redact(record.position) } } : failure;
  }

  redact(text: string): string {
    return this.secrets.reduce((redacted, secret) => redacted.replaceAll(secret, '[redacted]'), text);
  }
}

const RUNTIME_FOLDER = new URL('..', import.meta.url).pathname;

/** The innermost place in the job's own code, as `file:line:column`. */
function userFrame(error: Error | undefined): string | undefined {
  const places = error?.stack?.matchAll(/^\s+at (?:async )?(?:.*? \()?(?:file:\/\/)?(.+?:\d+:\d+)\)?$/gm) ?? [];
  return [...places]
    .map((match) => match[1]!)
    .find((place) => !/^node:|^eval |\/node_modules\/|\/api\/units\./.test(place) && !place.startsWith(RUNTIME_FOLDER));
}
