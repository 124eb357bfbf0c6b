package dev.weir.bench;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.flink.api.common.serialization.AbstractDeserializationSchema;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;

/**
 * Changes as Avro behind Confluent's header. Flink's own format needs a client that Maven Central lacks. This does less
 * for each record: it knows the schema's id, uses Avro's fast reader, reuses every buffer and gives POJOs.
 */
final class ConfluentAvro extends AbstractDeserializationSchema<Dedup.Change> implements SerializationSchema<Dedup.Change> {
  private final Schema schema;
  private final byte[] header;
  private transient GenericRecord record;
  private transient DatumReader<GenericRecord> reader;
  private transient BinaryDecoder decoder;
  private transient DatumWriter<GenericRecord> writer;
  private transient BinaryEncoder encoder;
  private transient ByteArrayOutputStream output;

  ConfluentAvro(Bench bench) {
    schema = new Schema.Parser().parse(bench.param("schema"));
    header = ByteBuffer.allocate(5).putInt(1, Integer.parseInt(bench.param("schemaId"))).array();
  }

  @Override
  @SuppressWarnings("unchecked")
  public void open(DeserializationSchema.InitializationContext context) {
    reader = new GenericData().setFastReaderEnabled(true).createDatumReader(schema);
  }

  @Override
  public void open(SerializationSchema.InitializationContext context) {
    record = new GenericData.Record(schema);
    writer = new GenericDatumWriter<>(schema);
    output = new ByteArrayOutputStream();
    encoder = EncoderFactory.get().binaryEncoder(output, null);
  }

  @Override
  public Dedup.Change deserialize(byte[] bytes) throws IOException {
    if (!Arrays.equals(bytes, 0, header.length, header, 0, header.length)) throw new IOException("Another schema");
    decoder = DecoderFactory.get().binaryDecoder(bytes, header.length, bytes.length - header.length, decoder);
    record = reader.read(record, decoder);
    Dedup.Change change = new Dedup.Change();
    change.key = record.get(0).toString();
    change.version = (Long) record.get(1);
    change.time = (Long) record.get(2);
    change.op = record.get(3).toString();
    change.table = record.get(4).toString();
    change.amount = (Integer) record.get(5);
    change.payload = record.get(6).toString();
    return change;
  }

  @Override
  public byte[] serialize(Dedup.Change change) {
    record.put(0, change.key);
    record.put(1, change.version);
    record.put(2, change.time);
    record.put(3, change.op);
    record.put(4, change.table);
    record.put(5, change.amount);
    record.put(6, change.payload);
    output.reset();
    output.writeBytes(header);
    try {
      writer.write(record, encoder);
      encoder.flush();
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    return output.toByteArray();
  }
}
