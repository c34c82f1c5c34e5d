/** One level below the package, as the built files are, so that the path holds for both. */
export const LAUNCHER_FILE = new URL("../assets/LAUNCHER.COM", import.meta.url);
