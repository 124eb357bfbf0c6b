import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

export function bearsToken(request: IncomingMessage, token: string): boolean {
  const digest = (text: string): Buffer => hash('sha256', text, 'buffer');
  return timingSafeEqual(digest(request.headers.authorization ?? ''), digest(`Bearer ${token}`));
}
