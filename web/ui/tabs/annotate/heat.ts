/** A row's background. The root lets lukewarm rows show beside a very hot one. */
export function heatStyle(heat: number, hottest: number): { background: string } | undefined {
  return heat > 0
    ? {
        background: `color-mix(in srgb, var(--heat) ${Math.round(100 * (heat / hottest) ** 0.7)}%, transparent)`,
      }
    : undefined;
}
