package dev.weir.bench;

import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** Flink's twin of scenarios/timers.job.ts. */
public final class Reminders extends KeyedProcessFunction<String, Activity, Outcome> {
  @Override
  public void processElement(Activity event, Context context, Collector<Outcome> out) {
    context.timerService().registerEventTimeTimer(event.time + 60_000);
  }

  @Override
  public void onTimer(long time, OnTimerContext context, Collector<Outcome> out) {
    if (time % 10 == 0) out.collect(Outcome.of(context.getCurrentKey(), time, 1));
  }

  public static void main(String[] args) throws Exception {
    Bench bench = new Bench(args);
    bench.writeAndRun(Activity.read(bench).keyBy(event -> event.key).process(new Reminders()));
  }
}
