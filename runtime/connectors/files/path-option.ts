import { inspect } from 'node:util';

/** An empty path would silently mean the working folder. */
export function checkPath(connector: string, path: unknown): void {
  if (typeof path !== 'string' || path === '') {
    throw new TypeError(`${connector} needs a path, local or s3://, and was given ${inspect(path)}`);
  }
}
