/** The part of Emscripten's generated loader that this package uses. */
declare module "emulators/dist/wdosbox.js" {
  export interface FileNode {
    name: string;
    parent: FileNode;
    mode: number;
    mtime: number;
    usedBytes: number;
    /** A file's bytes with room to spare, or a folder's entries. */
    contents: Uint8Array | Int8Array | Record<string, FileNode> | null;
  }

  export interface Stream {
    fd: number;
    node: FileNode;
    flags: number;
    position: number;
  }

  export interface FileSystem {
    streams: (Stream | null)[];
    lookupPath(path: string, options?: object): { node: FileNode };
    getPath(node: FileNode): string;
    ErrnoError: new (errno: number) => object;
    mknod(path: string, mode: number, device: number): FileNode;
    open(path: string, flags: number, mode?: number): Stream;
    close(stream: Stream): void;
    doTruncate(stream: Stream | null, node: FileNode, size: number): void;
    fstat(descriptor: number): unknown;
    write(
      stream: Stream,
      buffer: ArrayBufferView,
      offset: number,
      length: number,
      ...rest: unknown[]
    ): number;
    chmod(file: string | FileNode, mode: number): void;
    unlink(path: string): void;
    rename(from: string, to: string): void;
    mkdir(path: string): FileNode;
    rmdir(path: string): void;
    mkdirTree(path: string): void;
    chdir(path: string): void;
    readdir(path: string): string[];
    isDir(mode: number): boolean;
    stat(path: string, dontFollow?: boolean): { mode: number; size: number };
    utime(path: string, accessedMs: number, modifiedMs: number): void;
    readFile(path: string): Uint8Array;
    writeFile(path: string, data: Uint8Array | string, options?: { canOwn: boolean }): void;
  }

  export interface Runtime {
    FS: FileSystem;
    callMain(args: string[]): void;
  }

  export default function load(options: {
    instantiateWasm(imports: WebAssembly.Imports, ready: (instance: WebAssembly.Instance) => void): void;
    thisProgram: string;
    postMessage(name: string, properties: { message?: string }): void;
    print(line: string): void;
    printErr(line: string): void;
  }): Promise<Runtime>;
}
