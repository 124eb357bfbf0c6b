import { ByteWriter } from '../codec/bytes.ts';
import { isDigest, type Key, keyGroupOfEncoded, writeKey } from '../codec/key-codec.ts';
import { KEY_OFFSET, STATE_ID_OFFSET } from './entry-key.ts';
import type { KeyGroupRange } from './key-groups.ts';

/** The current key of one keyed step, encoded once for all of its states. */
export class KeyScope {
  key: Key | undefined = undefined;
  /** Whether decoding the encoded key gives `key` itself. */
  exact = true;
  /** Holds the key group and the key. States add their id and path. */
  readonly entry = new ByteWriter();
  keyEnd = 0;
  private keyGroups = 1;
  private range: KeyGroupRange = { from: 0, to: 1 };

  assign(keyGroups: number, range: KeyGroupRange): void {
    this.keyGroups = keyGroups;
    this.range = range;
  }

  set(key: Key): void {
    const { entry } = this;
    this.key = key;
    entry.length = KEY_OFFSET;
    this.exact = writeKey(entry, key);
    this.keyEnd = entry.length;
    const group = keyGroupOfEncoded(entry, KEY_OFFSET, this.keyGroups);
    if (group < this.range.from || group >= this.range.to) {
      throw new Error('the keyBy function must always give the same key for the same record');
    }
    entry.view.setUint16(0, group);
  }

  /** The key, if an entry has to repeat it because its own key holds only a digest. */
  get longKey(): Key | undefined {
    return !this.exact && isDigest(this.entry, KEY_OFFSET) ? this.key : undefined;
  }

  /** The key of this state's entry for the current key, valid until the next call. */
  entryOf(stateId: number): ByteWriter {
    if (this.key === undefined) throw new Error('keyed state and timers can be used only inside onRecord and onTimer');
    const { entry } = this;
    entry.view.setUint16(STATE_ID_OFFSET, stateId);
    entry.length = this.keyEnd;
    return entry;
  }
}
