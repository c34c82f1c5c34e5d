/** The emulator's own memory. Its views are replaced whenever it grows. */
export class Heap {
  #bytes: Buffer = Buffer.alloc(0);
  #view: DataView = new DataView(new ArrayBuffer(0));

  constructor(readonly memory: WebAssembly.Memory) {}

  get bytes(): Buffer {
    if (this.#bytes.length === 0) this.#renew();
    return this.#bytes;
  }

  u8(address: number): number {
    return this.#current().getUint8(address);
  }

  u16(address: number): number {
    return this.#current().getUint16(address, true);
  }

  u32(address: number): number {
    return this.#current().getUint32(address, true);
  }

  i32(address: number): number {
    return this.#current().getInt32(address, true);
  }

  set32(address: number, value: number): void {
    this.#current().setInt32(address, value, true);
  }

  f64(address: number): number {
    return this.#current().getFloat64(address, true);
  }

  setF64(address: number, value: number): void {
    this.#current().setFloat64(address, value, true);
  }

  #current(): DataView {
    if (this.#bytes.length === 0) this.#renew();
    return this.#view;
  }

  #renew(): void {
    this.#bytes = Buffer.from(this.memory.buffer);
    this.#view = new DataView(this.memory.buffer);
  }
}
