/**
 * The key of a state entry: key group (2 bytes), state id (2 bytes), the record's key, and a path of further keys such
 * as a window or a map's key. A timer puts its time before the record's key, so that timers sort by time.
 */
import type { ByteSource } from '../codec/bytes.ts';
import { keyEnd } from '../codec/key-codec.ts';

export const STATE_ID_OFFSET = 2;
export const KEY_OFFSET = 4;
/** A time is a tag and a float. */
export const TIMER_KEY_OFFSET = KEY_OFFSET + 9;

/** Set in the id of a state whose entries under one key can be listed. */
export const COLLECTION_BIT = 0x8000;

export function groupAt(entry: ByteSource, start: number): number {
  return entry.view.getUint16(start);
}

export function stateIdAt(entry: ByteSource, start: number): number {
  return entry.view.getUint16(start + STATE_ID_OFFSET);
}

/** For a member of a collection, the length of the prefix that it shares with the other members. Otherwise 0. */
export function collectionPrefixLength(entry: ByteSource, start: number, length: number): number {
  if ((stateIdAt(entry, start) & COLLECTION_BIT) === 0) return 0;
  const prefixLength = keyEnd(entry.bytes, start + KEY_OFFSET) - start;
  return prefixLength < length ? prefixLength : 0;
}

/** Sorts before every entry of this state in this group, and after those of all lower ones. */
export function statePrefix(group: number, stateId = 0): Buffer {
  const prefix = Buffer.allocUnsafe(KEY_OFFSET);
  prefix.writeUInt32BE(group * 0x10000 + stateId);
  return prefix;
}

/** No encoded key begins with this byte, so a prefix followed by it sorts after all that begin with the prefix. */
export const AFTER_ALL_KEYS = 0xff;
