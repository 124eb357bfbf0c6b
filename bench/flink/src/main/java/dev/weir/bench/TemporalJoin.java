package dev.weir.bench;

import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/** Flink's twin of scenarios/temporal-join.job.ts. Flink has this join in SQL only. */
public final class TemporalJoin {
  private static Schema.Builder timed() {
    return Schema.newBuilder()
        .column("key", "STRING NOT NULL")
        .column("time", "BIGINT NOT NULL")
        .column("amount", "INT NOT NULL")
        .columnByMetadata("rowtime", "TIMESTAMP_LTZ(3)")
        .watermark("rowtime", "SOURCE_WATERMARK()");
  }

  public static void main(String[] args) throws Exception {
    Bench bench = new Bench(args);
    StreamTableEnvironment tables = StreamTableEnvironment.create(bench.env);
    DataStream<Activity> events = Activity.read(bench);
    tables.createTemporaryView("orders", events.filter(event -> event.amount % 10 != 0), timed().build());
    tables.createTemporaryView("rates", events.filter(event -> event.amount % 10 == 0), timed().primaryKey("key").build());
    String query = """
        SELECT o.`key`, o.`time`, CAST(o.amount + r.amount AS BIGINT) AS `value`
        FROM orders o JOIN rates FOR SYSTEM_TIME AS OF o.rowtime r ON o.`key` = r.`key`""";
    bench.writeAndRun(tables.toDataStream(tables.sqlQuery(query), Outcome.class));
  }
}
