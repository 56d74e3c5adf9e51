export interface Extent {
  offset: number;
  size: number;
}

/** Half-open. */
export interface Interval<Position = bigint> {
  from: Position;
  until: Position;
}
