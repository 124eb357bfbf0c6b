package dev.weir.bench;

import java.time.Duration;
import org.apache.flink.api.common.functions.AggregateFunction;
import org.apache.flink.streaming.api.functions.windowing.WindowFunction;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.Collector;

/** Flink's twin of scenarios/windows.job.ts. */
public final class Windows {
  private static final class Sum implements AggregateFunction<Activity, Long, Long> {
    @Override
    public Long createAccumulator() {
      return 0L;
    }

    @Override
    public Long add(Activity event, Long sum) {
      return sum + event.amount;
    }

    @Override
    public Long merge(Long a, Long b) {
      return a + b;
    }

    @Override
    public Long getResult(Long sum) {
      return sum;
    }
  }

  private static final class Label implements WindowFunction<Long, Outcome, String, TimeWindow> {
    @Override
    public void apply(String key, TimeWindow window, Iterable<Long> sums, Collector<Outcome> out) {
      out.collect(Outcome.of(key, window.getEnd(), sums.iterator().next()));
    }
  }

  public static void main(String[] args) throws Exception {
    Bench bench = new Bench(args);
    WindowAssigner<Object, TimeWindow> windows = switch (bench.param("scenario")) {
      case "tumbling" -> TumblingEventTimeWindows.of(Duration.ofSeconds(60));
      case "sliding" -> SlidingEventTimeWindows.of(Duration.ofSeconds(60), Duration.ofSeconds(20));
      default -> EventTimeSessionWindows.withGap(Duration.ofSeconds(15));
    };
    bench.writeAndRun(Activity.read(bench).keyBy(event -> event.key).window(windows).aggregate(new Sum(), new Label()));
  }
}
