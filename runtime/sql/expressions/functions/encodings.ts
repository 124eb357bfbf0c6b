/** Hashes, base64, hex, character sets and URLs. */
import { hash, randomUUID } from 'node:crypto';
import { unescape as unescapeQuery } from 'node:querystring';
import type { Exact, SqlType } from '../../types.ts';
import { type Definition, type Definitions, scalar, simple, volatile } from '../definition.ts';
import { bytes, int, long, optional, prepared, text } from '../parameters.ts';
import { BYTES, INT, orNull, STRING } from '../type-families.ts';

const fixedLength = (length: number): SqlType => ({ name: 'CHAR', length, nullable: false });

function digest(algorithm: string, bits: number): Definition {
  return simple([text], fixedLength(bits / 4), (value: string) => hash(algorithm, value));
}

function sha2(value: string, bits: number): string {
  if (![224, 256, 384, 512].includes(bits))
    throw new RangeError(`SHA2 takes 224, 256, 384 or 512 bits, and not ${bits}`);
  return hash(`sha${bits}`, value);
}

function stringHashCode(value: string): number {
  let code = 0;
  for (let i = 0; i < value.length; i++) code = (Math.imul(code, 31) + value.charCodeAt(i)) | 0;
  return Math.abs(code) | 0;
}

function fromBase64(value: string): string {
  const unpadded = /^([A-Za-z\d+/]*)={0,2}$/.exec(value)?.[1];
  if (unpadded === undefined || unpadded.length % 4 === 1)
    throw new RangeError('FROM_BASE64 was given text that is not base64');
  return Buffer.from(value, 'base64').toString();
}

const unsigned = (value: Exact): bigint => BigInt.asUintN(64, BigInt(value));

interface CharacterSet {
  encode(value: string): Buffer;
  decode(value: Buffer): string;
}

const bigEndian: CharacterSet = {
  encode: (value) => Buffer.from(value, 'utf16le').swap16(),
  decode: (value) => new TextDecoder('utf-16be', { ignoreBOM: true }).decode(value),
};

const littleEndian: CharacterSet = {
  encode: (value) => Buffer.from(value, 'utf16le'),
  decode: (value) => value.toString('utf16le'),
};

function singleByte(foreign: RegExp): CharacterSet {
  return {
    encode: (value) => Buffer.from(value.replace(foreign, '?'), 'latin1'),
    decode: (value) => value.toString('latin1').replace(foreign, '\ufffd'),
  };
}

const CHARACTER_SETS = new Map<string, CharacterSet>([
  ['UTF8', { encode: (value) => Buffer.from(value), decode: String }],
  ['USASCII', singleByte(/\P{ASCII}/gu)],
  ['ISO88591', singleByte(/[\u0100-\u{10ffff}]/gu)],
  ['UTF16BE', bigEndian],
  ['UTF16LE', littleEndian],
  [
    'UTF16',
    {
      encode: (value) => bigEndian.encode(value && `\ufeff${value}`),
      decode: (value) =>
        (value[0] === 0xff && value[1] === 0xfe ? littleEndian : bigEndian).decode(value).replace(/^\ufeff/, ''),
    },
  ],
]);

const characterSet = prepared(
  'character set',
  (name) => CHARACTER_SETS.get(name.toUpperCase().replaceAll('-', '')) ?? null,
);

/** Java's reading of a URL, which leaves every part as it was written. The URL class would normalise them. */
const URL_TEXT =
  /^(?<PROTOCOL>https?|ftp|file|jar|mailto):(?:\/\/(?<AUTHORITY>(?:(?<USERINFO>[^/?#]*)@)?(?<HOST>\[[^\]/]*\]|[^/?#:@]*)(?::\d*)?)(?![^/?#])|(?!\/\/))(?<FILE>(?<PATH>[^?#]*)(?:\?(?<QUERY>[^#]*))?)(?:#(?<REF>.*))?$/is;

function parseUrl(url: string, part: string, key?: string): string | null {
  const found = URL_TEXT.exec(url.trim())?.groups?.[part];
  if (found === undefined || (key !== undefined && part !== 'QUERY')) return null;
  if (key === undefined) return part === 'PROTOCOL' ? found.toLowerCase() : found;
  return (
    found
      .split('&')
      .find((pair) => pair.startsWith(`${key}=`))
      ?.slice(key.length + 1) ?? null
  );
}

export const ENCODINGS: Definitions = {
  MD5: digest('md5', 128),
  SHA1: digest('sha1', 160),
  SHA224: digest('sha224', 224),
  SHA256: digest('sha256', 256),
  SHA384: digest('sha384', 384),
  SHA512: digest('sha512', 512),
  SHA2: simple([text, int], { name: 'VARCHAR', length: 128, nullable: false }, sha2),
  HASH_CODE: scalar(
    { takes: [text], gives: INT, run: stringHashCode },
    {
      takes: [long],
      gives: INT,
      build:
        ({ args: [arg] }) =>
        (value: Exact) =>
          arg!.type.name === 'BIGINT' ? Number(BigInt.asIntN(32, unsigned(value) ^ (unsigned(value) >> 32n))) : value,
    },
  ),
  UUID: volatile(simple([], fixedLength(36), randomUUID)),
  TO_BASE64: scalar(
    ...[text, bytes].map((kind) => ({
      takes: [kind],
      gives: STRING,
      run: (value: string) => Buffer.from(value).toString('base64'),
    })),
  ),
  FROM_BASE64: simple([text], STRING, fromBase64),
  BIN: simple([long], STRING, (value: Exact) => unsigned(value).toString(2)),
  HEX: scalar(
    { takes: [long], gives: STRING, run: (value: Exact) => unsigned(value).toString(16).toUpperCase() },
    { takes: [text], gives: STRING, run: (value: string) => Buffer.from(value).toString('hex').toUpperCase() },
  ),
  // As in Flink, an odd first digit counts as zero.
  UNHEX: simple([text], orNull(BYTES), (value: string) =>
    /^[\da-f]*$/i.test(value) ? Buffer.from(value.length % 2 ? `00${value.slice(1)}` : value, 'hex') : null,
  ),
  ENCODE: simple([text, characterSet], BYTES, (value: string, set: CharacterSet) => set.encode(value)),
  DECODE: simple([bytes, characterSet], STRING, (value: Buffer, set: CharacterSet) => set.decode(value)),
  PARSE_URL: simple([text, text, optional(text)], orNull(STRING), parseUrl),
  URL_ENCODE: simple([text], STRING, (value: string) => new URLSearchParams({ '': value }).toString().slice(1)),
  URL_DECODE: simple([text], orNull(STRING), (value: string) =>
    /%(?![\da-f]{2})/i.test(value)
      ? null
      : value.replaceAll('+', ' ').replace(/(?:%..)+/g, (escaped) => unescapeQuery(escaped)),
  ),
};
