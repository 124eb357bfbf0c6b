package dev.weir.bench;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.ObjectWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;

/** Flink's twin of scenarios/kafka.job.ts. */
public final class KafkaDedup {
  private static final class FromJson extends AbstractDeserializationSchema<Dedup.Change> {
    private static final ObjectReader READER = Bench.JSON.readerFor(Dedup.Change.class);

    @Override
    public Dedup.Change deserialize(byte[] bytes) throws IOException {
      return READER.readValue(bytes);
    }
  }

  private static final class ToJson implements SerializationSchema<Dedup.Change> {
    private static final ObjectWriter WRITER = Bench.JSON.writerFor(Dedup.Change.class);

    @Override
    public byte[] serialize(Dedup.Change change) {
      try {
        return WRITER.writeValueAsBytes(change);
      } catch (JsonProcessingException error) {
        throw new UncheckedIOException(error);
      }
    }
  }

  public static void main(String[] args) throws Exception {
    Bench bench = new Bench(args);
    boolean avro = bench.param("schema") != null;
    KafkaSource<Dedup.Change> source = KafkaSource.<Dedup.Change>builder()
        .setBootstrapServers(bench.param("brokers"))
        .setTopics(bench.param("in"))
        .setValueOnlyDeserializer(avro ? new ConfluentAvro(bench) : new FromJson())
        .setProperty("isolation.level", "read_committed")
        .setProperty("max.poll.records", "5000")
        .build();
    SerializationSchema<Dedup.Change> key = change -> change.key.getBytes(StandardCharsets.UTF_8);
    KafkaSink<Dedup.Change> sink = KafkaSink.<Dedup.Change>builder()
        .setBootstrapServers(bench.param("brokers"))
        .setRecordSerializer(KafkaRecordSerializationSchema.<Dedup.Change>builder()
            .setTopic(bench.param("out"))
            .setKeySerializationSchema(key)
            .setValueSerializationSchema(avro ? new ConfluentAvro(bench) : new ToJson())
            .build())
        .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
        .setTransactionalIdPrefix(bench.param("out"))
        .setProperty("transaction.timeout.ms", "900000")
        // The producer's buffer must hold a batch for every partition.
        .setProperty("batch.size", String.valueOf(Math.min(512 << 10, (16 << 20) / Integer.parseInt(bench.param("partitions")))))
        .setProperty("linger.ms", "20")
        .build();
    bench.env.fromSource(source, WatermarkStrategy.noWatermarks(), "in")
        .keyBy(change -> change.key)
        .process(new Dedup())
        .sinkTo(sink);
    bench.env.execute();
  }
}
