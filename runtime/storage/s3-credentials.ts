export interface S3Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

const TIMEOUT_MS = 5000;

/** Gives current credentials: the environment's keys, or else the pod's own identity, renewed before it expires. */
export async function credentialSource(region: string): Promise<() => Promise<S3Credentials>> {
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN } = process.env;
  if (AWS_ACCESS_KEY_ID || AWS_SECRET_ACCESS_KEY) {
    if (!AWS_ACCESS_KEY_ID || !AWS_SECRET_ACCESS_KEY) {
      throw new Error('only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set');
    }
    // A Secret made with `echo` ends in a newline.
    const keys = {
      accessKeyId: AWS_ACCESS_KEY_ID.trim(),
      secretAccessKey: AWS_SECRET_ACCESS_KEY.trim(),
      sessionToken: AWS_SESSION_TOKEN?.trim(),
    };
    return async () => keys;
  }
  const { defaultProvider } = await import('@aws-sdk/credential-provider-node');
  const requestHandler = { connectionTimeout: TIMEOUT_MS, requestTimeout: TIMEOUT_MS, throwOnRequestTimeout: true };
  const provider = defaultProvider({ clientConfig: { region, requestHandler, maxAttempts: 1 } });
  return () =>
    provider().catch((cause: Error) => {
      throw new Error(
        'no credentials: set storage.secretRef (AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY), or give the pod an ' +
          `identity (${cause.message})`,
        { cause },
      );
    });
}
