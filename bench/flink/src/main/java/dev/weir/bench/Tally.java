package dev.weir.bench;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.MapState;
import org.apache.flink.api.common.state.MapStateDescriptor;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** Flink's twin of scenarios/map.job.ts. */
public final class Tally extends KeyedProcessFunction<String, Activity, Outcome> {
  private transient MapState<Integer, Long> counts;

  @Override
  public void open(OpenContext context) {
    counts = getRuntimeContext().getMapState(new MapStateDescriptor<>("counts", Integer.class, Long.class));
  }

  @Override
  public void processElement(Activity event, Context context, Collector<Outcome> out) throws Exception {
    Long before = counts.get(event.amount % 8);
    long count = before == null ? 1 : before + 1;
    counts.put(event.amount % 8, count);
    if (count % 4 == 0) out.collect(Outcome.of(event.key, event.time, count));
  }

  public static void main(String[] args) throws Exception {
    Bench bench = new Bench(args);
    bench.writeAndRun(Activity.read(bench).keyBy(event -> event.key).process(new Tally()));
  }
}
