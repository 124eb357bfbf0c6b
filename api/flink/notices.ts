/** What a user is told about Flink keys. A notice never holds a value, since that could be a secret. */

export interface Notice {
  kind: 'caution' | 'misspelt' | 'ignored';
  /** As the user wrote it. */
  key: string;
  /** What follows the key in a sentence, or for an ignored key the reason. */
  text: string;
  /** The field that a caution is about. */
  field?: string;
}

export interface NoticeLine {
  kind: Notice['kind'];
  message: string;
}

/** Those that need attention come first. Keys that are ignored for one reason share a line. */
export function noticeLines(notices: Notice[]): NoticeLine[] {
  const { caution = [], misspelt = [], ignored = [] } = Object.groupBy(notices, ({ kind }) => kind);
  const shared = [...Map.groupBy(ignored, ({ text }) => text)].map(([why, group]): NoticeLine => {
    const keys = [...new Set(group.map(({ key }) => key))];
    return { kind: 'ignored', message: `${keys.join(', ')} ${keys.length > 1 ? 'are' : 'is'} ignored: ${why}` };
  });
  return [...[...misspelt, ...caution].map(({ kind, key, text }) => ({ kind, message: `${key} ${text}` })), ...shared];
}
