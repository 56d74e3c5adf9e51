// Colours the counts in the Annotate tab's source and disassembly: the more a row costs, the stronger its
// background.

/** An exponent below 1 keeps rows of modest cost visible beside a very costly one. */
const STRENGTH_EXPONENT = 0.7;

/** Returns the inline style of a cell whose row costs `weight`, or undefined if that is 0. */
export function heatStyle(weight: number, maxWeight: number): { background: string } | undefined {
  const percent = Math.round(100 * (weight / maxWeight) ** STRENGTH_EXPONENT);
  return weight > 0 ? { background: `color-mix(in srgb, var(--heat) ${percent}%, transparent)` } : undefined;
}
