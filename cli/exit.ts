export const EXIT = { done: 0, failed: 1, invalid: 2 } as const;

/** Thrown for a call that cannot be carried out as written. */
export class UsageError extends Error {
  override name = 'UsageError';
}

/** By name, so that reporting an error loads none of the modules that can throw one. */
const INVALID_INPUT = ['UsageError', 'ManifestError', 'CodeError', 'DirectoryInUse', 'SavepointError'];

export function isInvalidInput(error: unknown): error is Error {
  return error instanceof Error && INVALID_INPUT.includes(error.name);
}

/** Logs and progress go to standard error, which leaves standard output to results. */
export function say(message: string): void {
  process.stderr.write(`weir: ${message.replaceAll('\n', '\n      ')}\n`);
}
