import { useEffect, useState } from 'preact/hooks';

const POLL_MS = 2000;
const TIMEOUT_MS = 10_000;

export interface Live<T> {
  /** The last good answer, which stays on the page while the server is away. */
  data?: T;
  error?: string;
}

async function read<T>(path: string): Promise<T> {
  // Relative, so that the page also works below a proxy's prefix.
  const response = await fetch(`.${path}`, { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => {
    throw new Error('it does not answer');
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.errors.join('; '));
  return body;
}

/** Asks again and again, but not while the tab is hidden. */
export function useLive<T>(path: string): Live<T> {
  const [live, setLive] = useState<Live<T>>({});
  useEffect(() => {
    let timer: number;
    const poll = async (): Promise<void> => {
      await read<T>(path).then(
        (data) => setLive({ data }),
        (error: Error) => setLive(({ data }) => ({ data, error: error.message })),
      );
      timer = window.setTimeout(() => requestAnimationFrame(poll), POLL_MS);
    };
    void poll();
    return () => clearTimeout(timer);
  }, [path]);
  return live;
}
