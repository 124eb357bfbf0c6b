package dev.weir.bench;

import java.time.Duration;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.datastream.DataStream;

/** See scenarios/inputs.ts. */
public final class Activity {
  public String key;
  public long time;
  public int amount;
  public String item;

  static DataStream<Activity> read(Bench bench) {
    return bench.read(Activity.class, WatermarkStrategy.<Activity>forBoundedOutOfOrderness(Duration.ofSeconds(1))
        .withTimestampAssigner((event, previous) -> event.time));
  }
}
