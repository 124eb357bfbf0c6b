/** Times Weir's commands, REST paths and state tools at a usual size and at ten times it. */
import type { Benchmark, Options } from '../benchmark.ts';
import { figure, printRow, times } from '../report.ts';
import { allCalls, type Cost } from './calls.ts';
import { SHAPES, type Shape } from './shapes.ts';

async function costsOf(shape: Shape): Promise<Map<string, Cost>> {
  console.error(`${shape.name}: ${shape.steps} x ${shape.keys} keys`);
  return new Map(await Array.fromAsync(allCalls(shape)));
}

async function run({ scale }: Options): Promise<void> {
  for (const unscaled of SHAPES) {
    const shape = { ...unscaled, keys: Math.ceil(unscaled.keys * scale) };
    const usual = await costsOf(shape);
    const large = await costsOf({ ...shape, [shape.grows]: shape[shape.grows] * 10 });
    for (const [call, { ms, peakBytes }] of usual) {
      const tenfold = large.get(call)!;
      printRow({
        [`Call, on ${shape.name}`]: `\`${call}\``,
        [`${figure(shape[shape.grows])} ${shape.grows}, ms`]: figure(ms),
        'Ten times, ms': figure(tenfold.ms),
        Growth: times(tenfold.ms, ms),
        'Peak, MiB': figure(peakBytes / 2 ** 20),
        'Ten times, MiB': figure(tenfold.peakBytes / 2 ** 20),
      });
    }
  }
}

export const INTERFACES: Benchmark = { name: 'interfaces', run };
