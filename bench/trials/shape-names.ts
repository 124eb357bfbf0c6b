export const RECORDS_PER_KEY = 4;

/** The usual number of records for each shape of state. */
export const USUAL_RECORDS = {
  'text keys': 400_000,
  'number keys': 400_000,
  'bigint keys': 400_000,
  'array keys': 400_000,
  'Cyrillic keys': 400_000,
  'keys of 2 KB': 20_000,
  'values of 10 KB': 16_000,
  'values of 50 fields': 100_000,
  'values with a TTL': 400_000,
  '20 states': 40_000,
  'maps that are listed': 200_000,
};

export type ShapeName = keyof typeof USUAL_RECORDS;
