export interface Frame {
  width: number;
  height: number;
  /** Red, green and blue. */
  data: Buffer;
}
