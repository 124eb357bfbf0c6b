package dev.weir.bench;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/** Runs each line of standard input as a SQL job, and prints the epoch milliseconds at which it ended. */
public final class Sql {
  public record Script(Map<String, String> settings, String[] statements) {}

  public static void main(String[] args) {
    try (BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))) {
      for (String line; (line = lines.readLine()) != null; ) {
        run(Bench.JSON.readValue(line, Script.class));
        System.out.println(System.currentTimeMillis());
      }
    } catch (Exception error) {
      error.printStackTrace();
      System.exit(1);
    }
  }

  private static void run(Script script) throws Exception {
    Configuration settings = Configuration.fromMap(script.settings());
    TableEnvironment env = TableEnvironment.create(EnvironmentSettings.newInstance().withConfiguration(settings).build());
    for (String statement : script.statements()) env.executeSql(statement).await();
  }
}
