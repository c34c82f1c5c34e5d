const END_OF_FILE = "\x1a";

/** The lines of a text from any editor, without a byte order mark or what follows MSX-DOS's end mark. */
export function textLines(text: string): string[] {
  const [body = ""] = text.split(END_OF_FILE, 1);
  return body.replace(/^\uFEFF/, "").split(/\r\n?|\n/);
}
