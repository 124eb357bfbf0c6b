/** It is answered as Flink does: with its status and `{"errors": [message]}`. */
export class RestError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}
