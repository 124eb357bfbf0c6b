package dev.weir.bench;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** Flink's twin of scenarios/list.job.ts. */
public final class Baskets extends KeyedProcessFunction<String, Activity, Outcome> {
  private transient ListState<Activity> basket;

  @Override
  public void open(OpenContext context) {
    basket = getRuntimeContext().getListState(new ListStateDescriptor<>("basket", Activity.class));
  }

  @Override
  public void processElement(Activity event, Context context, Collector<Outcome> out) throws Exception {
    basket.add(event);
    if (event.amount % 10 != 0) return;
    long value = 0;
    for (Activity held : basket.get()) value += held.amount;
    basket.clear();
    out.collect(Outcome.of(event.key, event.time, value));
  }

  public static void main(String[] args) throws Exception {
    Bench bench = new Bench(args);
    bench.writeAndRun(Activity.read(bench).keyBy(event -> event.key).process(new Baskets()));
  }
}
