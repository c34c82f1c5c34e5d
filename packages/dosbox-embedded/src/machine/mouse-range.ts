/** One direction of the screen, as the mouse driver and the program see it. */
export interface Axis {
  /** The range that the program has set. */
  least: number;
  greatest: number;
  /** How many coordinates the driver counts across the screen by itself. */
  usual: number;
  pixels: number;
}

/**
 * The coordinate at a fraction of the screen, which may lie outside the range. A range can fence off a
 * part of the screen or give all of it other units, and only its size tells which the program means.
 */
export function coordinateAt(fraction: number, axis: Axis, driverDraws: boolean): number {
  const [first, count] = screenIn(axis, driverDraws);
  return first + Math.min(Math.floor(fraction * count), count - 1);
}

function screenIn(
  { least, greatest, usual, pixels }: Axis,
  driverDraws: boolean,
): [first: number, count: number] {
  const spans = (size: number): boolean => least === 0 && (greatest === size - 1 || greatest === size);
  if (spans(pixels)) return [0, pixels];
  if (spans(usual)) return [0, usual];
  // A VGA shows each line of its low resolutions twice, and may count them so.
  const drawnAt = pixels === usual * 2 ? usual : pixels;
  if (greatest > Math.max(usual, drawnAt)) return [Math.min(least, 0), greatest - Math.min(least, 0) + 1];
  return [0, !driverDraws && greatest < drawnAt ? drawnAt : usual];
}
