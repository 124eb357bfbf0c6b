/** A way to run a two-node Kubernetes cluster on this machine. */
export interface Platform {
  readonly description: string;
  /** Holds the cluster's credentials and logs, and goes with it. */
  readonly folder: string;
  /** Put before a command to run it where kubectl and helm work, and from where pods can reach its servers. */
  readonly shell: string[];
  up(): Promise<void>;
  /** Does nothing if there is no cluster. */
  down(): Promise<void>;
  /** Builds the repository's Dockerfile and loads the image on every node. */
  provideImage(image: string): Promise<void>;
  /** The address at which pods reach a server that was started in `shell`. */
  hostAddress(): Promise<string>;
  /** Ends all that runs on it, as a power cut does. */
  stopNode(node: string): Promise<unknown>;
  /** Boots it again, with its disk. */
  startNode(node: string): Promise<unknown>;
  /** Runs a command as root on a node, and gives its output. */
  onNode(node: string, command: string[]): Promise<string>;
}
