import type { z } from 'zod';

/** The messages name options and never repeat the text given for a secret one. */
export function validated<Settings>(connector: string, schema: z.ZodType<Settings>, options: unknown): Settings {
  const result = schema.safeParse(options);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => {
    const option = path.filter((step) => typeof step === 'string').join('.');
    return option ? `${option}: ${message}` : message;
  });
  throw new Error(`${connector}: ${problems.join('; ')}`);
}
