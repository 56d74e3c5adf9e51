// The result of a simulation: the bytes of a perf.data file together with its truth, the rows that a correct
// decoder should produce from it. The CoreSight simulator (etm/) and the SPE simulator (spe/) both return
// this.

export interface Capture<Row> {
  bytes: Buffer<ArrayBuffer>;
  /** The expected rows. They are computed on first use, since many tests need only the bytes. */
  readonly truth: Row[];
}

/** A named scenario, which tests build on demand. */
export interface Case<Built> {
  name: string;
  about: string;
  build(): Built;
}

export function captureWithTruth<Row>(bytes: Buffer<ArrayBuffer>, computeTruth: () => Row[]): Capture<Row> {
  let rows: Row[] | undefined;
  return {
    bytes,
    get truth(): Row[] {
      rows ??= computeTruth();
      return rows;
    },
  };
}
