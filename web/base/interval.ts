// The two ways in which the code states a range: bytes by offset and size, and anything else by its bounds.

/** A range of bytes in a file. */
export interface Extent {
  offset: number;
  size: number;
}

/** A range that includes `from` and excludes `until`, such as one of times or of addresses. */
export interface Interval<Position = bigint> {
  from: Position;
  until: Position;
}
