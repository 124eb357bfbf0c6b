/** What comes before and after all routes of a job's port. */
import type { ErrorRequestHandler, RequestHandler } from 'express';
import { answerTo, PROTECTIVE_HEADERS, refusalOf } from '../../api/http-access.ts';
import { bearsToken } from '../coordinator/bearer-token.ts';
import { RestError } from './rest-error.ts';

export function admit(token: string): RequestHandler {
  return (request, response, next) => {
    response.set(PROTECTIVE_HEADERS);
    const refusal = refusalOf(request, bearsToken(request, token));
    next(refusal && new RestError(refusal.status, refusal.message));
  };
}

export const notFound: RequestHandler = ({ method, path }) => {
  throw new RestError(404, `Not found: ${method} ${path}`);
};

export const answerError: ErrorRequestHandler = (error, _request, response, _next) => {
  const [status, message] = answerTo(error, 500);
  response.status(status).json({ errors: [message] });
};
