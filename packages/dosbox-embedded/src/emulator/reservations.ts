/** Where each reservation lies, by its name. */
export type Addresses = Readonly<Record<string, number>>;

interface Reservation {
  length: number;
  placed(address: number): void;
}

/** Heap space that JavaScript keeps the address of. In the heap of a saved state it lies elsewhere, or nowhere. */
export class Reservations {
  addresses: Addresses = {};
  readonly #all = new Map<string, Reservation>();

  constructor(private readonly allocate: (length: number) => number) {}

  /** `placed` is called now, and whenever the heap has been replaced. New space holds zeros. A new length needs a new name. */
  reserve(name: string, length: number, placed: (address: number) => void): void {
    const reservation = { length, placed };
    this.#all.set(name, reservation);
    this.#place(name, reservation);
  }

  /** The heap has been replaced by one that had these. */
  restore(addresses: Addresses): void {
    this.addresses = addresses;
    for (const [name, reservation] of this.#all) this.#place(name, reservation);
  }

  #place(name: string, { length, placed }: Reservation): void {
    const address = this.addresses[name] ?? this.allocate(length);
    this.addresses = { ...this.addresses, [name]: address };
    placed(address);
  }
}
