package dev.weir.bench;

/** What the jobs over Activity write. */
public final class Outcome {
  public String key;
  public long time;
  public long value;

  static Outcome of(String key, long time, long value) {
    Outcome outcome = new Outcome();
    outcome.key = key;
    outcome.time = time;
    outcome.value = value;
    return outcome;
  }
}
