import fc from 'fast-check';

export const SEEDED = { seed: 5, endOnFailure: true };

const odd = fc.oneof(
  fc.constantFrom(undefined, null, true, -1, 1e308, '', '__proto__', 'constructor', [], [null], {}, { length: 9 }),
  fc.jsonValue({ maxDepth: 2 }),
);

const placesIn = (value) => [
  [],
  ...(value && typeof value === 'object'
    ? Object.keys(value).flatMap((key) => placesIn(value[key]).map((rest) => [key, ...rest]))
    : []),
];

const put = (value, [key, ...rest], other) =>
  key === undefined
    ? other
    : Object.assign(Array.isArray(value) ? [] : {}, value, { [key]: put(value[key], rest, other) });

/** A JSON value as it is, or with any one part of it, or all of it, replaced or left out. */
export const changed = (value) =>
  fc.oneof(
    { weight: 1, arbitrary: fc.constant(value) },
    {
      weight: 3,
      arbitrary: fc.tuple(fc.constantFrom(...placesIn(value)), odd).map(([at, to]) => put(value, at, to) ?? null),
    },
  );

/** Bytes with a stretch cut out or replaced. */
export const spliced = (bytes) =>
  fc
    .tuple(fc.nat(bytes.length), fc.nat(8), fc.uint8Array({ maxLength: 8 }))
    .map(([at, cut, added]) => Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + cut)]));
