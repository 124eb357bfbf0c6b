package dev.weir.bench;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** Flink's twin of scenarios/deduplicate.ts. */
public final class Dedup extends KeyedProcessFunction<String, Dedup.Change, Dedup.Change> {
  public static final class Change {
    public String key;
    public long version;
    public long time;
    public String op;
    public String table;
    public int amount;
    public String payload;
  }

  private transient ValueState<Long> latest;

  @Override
  public void open(OpenContext context) {
    latest = getRuntimeContext().getState(new ValueStateDescriptor<>("version", Long.class));
  }

  @Override
  public void processElement(Change change, Context context, Collector<Change> out) throws Exception {
    Long version = latest.value();
    if (version != null && change.version <= version) return;
    latest.update(change.version);
    out.collect(change);
  }

  public static void main(String[] args) throws Exception {
    Bench bench = new Bench(args);
    bench.writeAndRun(
        bench.read(Change.class, WatermarkStrategy.noWatermarks()).keyBy(change -> change.key).process(new Dedup()));
  }
}
