/** The WebSocket from a supervisor to the coordinator, one for each worker process. Either end's loss ends that worker. */
import type { WebSocket } from 'ws';

export const LINK_PATH = '/weir/v1/worker';

const PING_INTERVAL_MS = 2000;
const MISSED_PINGS = 10;

/** From the coordinator to the supervisor itself: these deployments are over, and their local files can go. */
export interface Tidy {
  superseded: string[];
}

/** Closes the socket when its other end has been silent for about 20 s of this process's running time. */
export function closeWhenSilent(socket: WebSocket): void {
  let missed = 0;
  const pinging = setInterval(() => (++missed > MISSED_PINGS ? socket.terminate() : socket.ping()), PING_INTERVAL_MS);
  socket.on('pong', () => {
    missed = 0;
  });
  socket.on('close', () => clearInterval(pinging));
}
