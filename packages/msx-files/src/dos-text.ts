const END_OF_TEXT = 0x1a;
const CRLF = Buffer.from("\r\n");

/** Text as MSX-DOS keeps it: every line ends in CR LF, and the file in 1Ah. */
export function dosText(content: string, encode: (line: string) => Uint8Array): Buffer {
  const ended = content.endsWith(String.fromCharCode(END_OF_TEXT));
  const lines = (ended ? content.slice(0, -1) : content).replace(/^\uFEFF/, "").split(/\r\n|\r|\n/);
  if (lines.at(-1) === "") lines.pop();
  return Buffer.concat([...lines.flatMap((line) => [encode(line), CRLF]), Buffer.of(END_OF_TEXT)]);
}
