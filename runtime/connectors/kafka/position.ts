/** Tells a topic from another of its name. */
export type TopicIdentity = { clusterId: string; topicId: string };

/** An offset, with what shows whether the log before it is still the one that was read. */
export type Place = Partial<TopicIdentity> & {
  offset: number;
  /** Of the last batch that was fetched. */
  leaderEpoch?: number;
};

/** What a checkpoint holds of a split. A number is an offset of which no more is known. */
export type KafkaPosition = Place | number;

export function placeOf(position: KafkaPosition): Place {
  return typeof position === 'number' ? { offset: position } : position;
}
