package dev.weir.bench;

import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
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

/** What the scenarios share: JSON Lines in and out. Each argument is NAME=VALUE, a param or a setting of Flink's. */
final class Bench {
  static final ObjectMapper JSON = new ObjectMapper();

  final StreamExecutionEnvironment env;
  private final Map<String, String> params = new HashMap<>();

  Bench(String[] args) {
    for (String arg : args) {
      String[] pair = arg.split("=", 2);
      params.put(pair[0], pair[1]);
    }
    env = StreamExecutionEnvironment.getExecutionEnvironment(Configuration.fromMap(params));
  }

  String param(String name) {
    return params.get(name);
  }

  <T> DataStream<T> read(Class<T> type, WatermarkStrategy<T> watermarks) {
    Path input = new Path(param("in"));
    return env.fromSource(FileSource.forRecordStreamFormat(new JsonLinesFormat<>(type), input).build(), watermarks, "in");
  }

  <T> void writeAndRun(DataStream<T> results) throws Exception {
    results.sinkTo(FileSink.forRowFormat(new Path(param("out")), new JsonLinesEncoder<T>())
        .withRollingPolicy(OnCheckpointRollingPolicy.build())
        .build()).uid("out");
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
