/** A job's code cannot be compiled or loaded. Trying again will not help. */
export class CodeError extends Error {
  override name = 'CodeError';
}
