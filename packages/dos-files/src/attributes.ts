/** The bits that a program can set. */
export const ATTRIBUTE = { readOnly: 0x01, hidden: 0x02, system: 0x04, archive: 0x20 } as const;

export interface FileFacts {
  modified: Date;
  /** Bits of `ATTRIBUTE`. */
  attributes: number;
}
