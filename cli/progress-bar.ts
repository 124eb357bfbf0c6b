import { Presets, SingleBar } from 'cli-progress';

/** Shows a bar on standard error while `work` goes on, if that is a terminal. `work` reports shares from 0 to 1. */
export async function withProgress<T>(
  label: string,
  work: (report: (share: number) => void) => Promise<T>,
): Promise<T> {
  const format = `${label} {bar} {percentage}% {duration_formatted}`;
  const bar = new SingleBar(
    { format, stream: process.stderr, clearOnComplete: true, linewrap: true },
    Presets.shades_classic,
  );
  bar.start(1, 0);
  try {
    return await work((share) => bar.update(share));
  } finally {
    bar.stop();
  }
}
