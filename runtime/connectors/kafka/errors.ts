import { GenericError, ProtocolError } from '@platformatic/kafka';

export class KafkaError extends Error {
  /** Kafka's name for the error, such as `PRODUCER_FENCED`, when a broker reported it. */
  readonly code: string | undefined;
  readonly retriable: boolean;

  constructor(
    message: string,
    { code, retriable, cause }: { code?: string | undefined; retriable: boolean; cause?: Error },
  ) {
    super(message, { cause });
    this.code = code;
    this.retriable = retriable;
  }
}

/** The ways in which brokers say that a transaction no longer belongs to its producer. */
export const FENCED = ['PRODUCER_FENCED', 'INVALID_PRODUCER_EPOCH', 'INVALID_TXN_STATE', 'INVALID_PRODUCER_ID_MAPPING'];

export function hasCode(error: unknown, ...codes: string[]): error is KafkaError {
  return error instanceof KafkaError && codes.includes(error.code ?? '');
}

/** For an error code inside a response. */
export function refusal(address: string, errorCode: number, subject?: string): KafkaError {
  const error = new ProtocolError(errorCode);
  return translate(address, subject ? new ProtocolError(errorCode, `${subject}: ${error.message}`) : error);
}

/** Reduces the client's tree of errors to one that names the broker and says whether trying again can help. */
export function translate(address: string, error: unknown): KafkaError {
  const causes = flatten(error);
  const refusals = causes.filter((cause) => cause instanceof ProtocolError);
  const refused =
    refusals.findLast((cause) => !cause.canRetry && cause.apiId !== 'OPERATION_NOT_ATTEMPTED') ??
    refusals.find((cause) => cause.canRetry) ??
    refusals[0];
  if (refused) {
    const reason = refused.serverErrorMessage || refused.message;
    return new KafkaError(`broker ${address} answered ${refused.apiId} (${reason})`, {
      code: refused.apiId,
      retriable: refused.canRetry,
    });
  }
  const reason = causes.findLast((cause) => cause.message)?.message.trim();
  const hint = reason === 'Connection closed' ? ' (if this lasts, check the options tls and sasl)' : '';
  return new KafkaError(`broker ${address} failed: ${reason}${hint}`, { retriable: !causes.some(isTlsFault) });
}

function isTlsFault(error: Error & { code?: unknown }): boolean {
  if (GenericError.isGenericError(error)) return error.message === 'Broker requires TLS.';
  return /CERT|TLS|SSL|SIGNATURE/.test(String(error.code));
}

function flatten(error: unknown): Error[] {
  if (!(error instanceof Error)) return [];
  return [error, ...(error instanceof AggregateError ? error.errors.flatMap(flatten) : []), ...flatten(error.cause)];
}
