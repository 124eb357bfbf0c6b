package dev.weir.bench;

import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Map;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.Encoder;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.reader.SimpleStreamFormat;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.filesystem.rollingpolicies.OnCheckpointRollingPolicy;

/** What the scenarios share: Flink's settings, and JSON Lines in and out. Arguments: input, output, state folder. */
final class Bench {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final StreamExecutionEnvironment env;
  private final Path input;
  private final Path output;

  Bench(String[] args) {
    input = new Path(args[0]);
    output = new Path(args[1]);
    env = StreamExecutionEnvironment.createLocalEnvironment(1, Configuration.fromMap(Map.ofEntries(
        Map.entry("execution.runtime-mode", "STREAMING"),
        Map.entry("execution.checkpointing.interval", "10 s"),
        Map.entry("execution.checkpointing.incremental", "true"),
        Map.entry("execution.checkpointing.dir", "file://" + args[2] + "/checkpoints"),
        Map.entry("restart-strategy.type", "none"),
        Map.entry("state.backend.type", "rocksdb"),
        Map.entry("state.backend.rocksdb.localdir", args[2] + "/rocksdb"),
        Map.entry("state.backend.rocksdb.use-bloom-filter", "true"),
        // A default TaskManager's share. The local cluster would give RocksDB only a quarter of it.
        Map.entry("taskmanager.memory.managed.size", "512m"),
        Map.entry("pipeline.object-reuse", "true"),
        // Fails a job that would fall back from POJOs to Kryo.
        Map.entry("pipeline.generic-types", "false"),
        Map.entry("rest.bind-address", "127.0.0.1"),
        Map.entry("jobmanager.bind-host", "127.0.0.1"),
        Map.entry("taskmanager.bind-host", "127.0.0.1"))));
  }

  <T> DataStream<T> read(Class<T> type) {
    FileSource<T> source = FileSource.forRecordStreamFormat(new JsonLinesFormat<>(type), input).build();
    return env.fromSource(source, WatermarkStrategy.noWatermarks(), "input");
  }

  <T> void writeAndRun(DataStream<T> results) throws Exception {
    results.sinkTo(FileSink.forRowFormat(output, new JsonLinesEncoder<T>())
        .withRollingPolicy(OnCheckpointRollingPolicy.build())
        .build());
    env.execute();
  }

  /** Parses straight from the bytes, with no String for each line. */
  private static final class JsonLinesFormat<T> extends SimpleStreamFormat<T> {
    private final Class<T> type;

    JsonLinesFormat(Class<T> type) {
      this.type = type;
    }

    @Override
    public Reader<T> createReader(Configuration config, FSDataInputStream stream) throws IOException {
      MappingIterator<T> records = JSON.readerFor(type).readValues(stream);
      return new Reader<>() {
        @Override
        public T read() throws IOException {
          return records.hasNextValue() ? records.nextValue() : null;
        }

        @Override
        public void close() throws IOException {
          records.close();
        }
      };
    }

    @Override
    public TypeInformation<T> getProducedType() {
      return TypeInformation.of(type);
    }
  }

  private static final class JsonLinesEncoder<T> implements Encoder<T> {
    private static final ObjectWriter WRITER = JSON.writer();

    @Override
    public void encode(T record, OutputStream stream) throws IOException {
      stream.write(WRITER.writeValueAsBytes(record));
      stream.write('\n');
    }
  }
}
