/** Thrown by `decode` when the format must fetch something first. The reader tries again once `ready` resolves. */
export class NotReady extends Error {
  override name = 'NotReady';
  readonly ready: Promise<unknown>;

  constructor(ready: Promise<unknown>) {
    super('the format has yet to fetch the schema');
    this.ready = ready;
  }
}
