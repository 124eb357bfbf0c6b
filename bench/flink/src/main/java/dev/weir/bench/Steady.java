package dev.weir.bench;

import java.io.Serializable;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/** Flink's twin of steady/steady-job.ts. */
public final class Steady extends KeyedProcessFunction<String, Steady.Tick, Steady.Result> {
  /** See steady/load.ts. */
  public static final class Load implements Serializable {
    public int version;
    public long keys;
    public int valueBytes;
    public long zipfFrom = Long.MAX_VALUE;
    public double rate = Double.POSITIVE_INFINITY;
    public long every;

    long keyOf(long n) {
      int mixed = (int) n;
      mixed = (mixed ^ (mixed >>> 16)) * 0x85ebca6b;
      mixed = (mixed ^ (mixed >>> 13)) * 0xc2b2ae35;
      double share = Integer.toUnsignedLong(mixed ^ (mixed >>> 16)) / 0x1p32;
      long rank = n < keys ? n : n < zipfFrom ? (long) (share * keys) : (long) Math.pow(keys + 1, share) - 1;
      return rank * 7_368_787 % keys;
    }
  }

  public static final class Tick {
    public String key;
    public long n;
    public long due;
  }

  public static final class Stored {
    public long count;
    public byte[] bytes;
  }

  public static final class Result {
    public long n;
    public long count;
    public int version;
    public int parallelism;
    public long due;
    public long at;
  }

  /** It is chained to the source, so its sleep holds the source back. */
  private static final class Pacer implements MapFunction<Long, Tick> {
    private final Load load;
    private long first = -1;
    private long began;
    private long now;

    Pacer(Load load) {
      this.load = load;
    }

    @Override
    public Tick map(Long n) throws InterruptedException {
      if (first < 0 && n >= load.keys) {
        first = n;
        began = System.currentTimeMillis();
      }
      Tick tick = new Tick();
      tick.key = "key-" + load.keyOf(n);
      tick.n = n;
      tick.due = first < 0 ? 0 : began + (long) ((n - first) * 1000 / load.rate);
      while (tick.due > now && tick.due > (now = System.currentTimeMillis())) Thread.sleep(1);
      return tick;
    }
  }

  private final Load load;
  private transient ValueState<Stored> stored;

  private Steady(Load load) {
    this.load = load;
  }

  @Override
  public void open(OpenContext context) {
    stored = getRuntimeContext().getState(new ValueStateDescriptor<>("stored", Stored.class));
  }

  @Override
  public void processElement(Tick tick, Context context, Collector<Result> out) throws Exception {
    Stored value = stored.value();
    if (value == null) {
      value = new Stored();
      value.bytes = new byte[load.valueBytes];
      ThreadLocalRandom.current().nextBytes(value.bytes);
    }
    value.count++;
    stored.update(value);
    if (tick.n < load.keys || (tick.n - load.keys) % load.every != 0) return;
    Result result = new Result();
    result.n = tick.n;
    result.count = value.count;
    result.version = load.version;
    result.parallelism = getRuntimeContext().getTaskInfo().getNumberOfParallelSubtasks();
    result.due = tick.due;
    result.at = System.currentTimeMillis();
    out.collect(result);
  }

  public static void main(String[] args) throws Exception {
    Bench bench = new Bench(args);
    Load load = Bench.JSON.readValue(bench.param("load"), Load.class);
    bench.writeAndRun(bench.env.fromSequence(0, 1L << 53).setParallelism(1).uid("ticks")
        .map(new Pacer(load)).setParallelism(1)
        .keyBy(tick -> tick.key)
        .process(new Steady(load)).uid("counts"));
  }
}
