// Edits DOSBox in memory before it is compiled. Nothing is inserted before an existing function, so
// every index keeps its meaning; JavaScript is reached through new slots at the end of the table.

import { ADDRESS, CALLED, GLOBALS, INTERCEPTED, PROBE_DATA, PROBE_OFFSET, SLOTS } from "./build.js";
import { appendToVector, join, leb, SECTION, sized, vector, writeSections } from "./wasm-binary.js";
import { required, type Signature, type WasmModule } from "./wasm-module.js";

export const I32 = 0x7f;
/** The probe looks at one byte per address, modulo this size. */
export const FILTER_SIZE = 0x10_0000;

const FUNCTION_TYPE = 0x60;
const FUNCREF = 0x70;
const KIND = { function: 0, table: 1, memory: 2, global: 3 } as const;
const END = 0x0b;
const ADD = 0x6a;
const AND = 0x71;
const IF = [0x04, 0x40];
const LOAD_BYTE = [0x2d, 0, 0];
const DOUBLE = { store: [0x39, 3, 0], one: [0x44, 0, 0, 0, 0, 0, 0, 0xf0, 0x3f], add: 0xa0, atLeast: 0x66 };
/** A function that Asyncify has instrumented starts by asking whether the stack is being rewound. */
const REWIND_TEST = Buffer.from([0x23, GLOBALS.asyncifyState, 0x41, 2, 0x46]);
const PROLOGUE_BYTES = 32;

const constant = (value: number): number[] => [0x41, ...leb(value)];
const loadWord = (address: number): number[] => [...constant(address), 0x28, 2, 0];
const loadDouble = (address: number): number[] => [...constant(address), 0x2b, 3, 0];
const getGlobal = (index: number): number[] => [0x23, ...leb(index)];
const callSlot = (slot: number, typeIndex: number): number[] => [
  ...constant(slot),
  0x11,
  ...leb(typeIndex),
  0,
];
const name = (text: string): Buffer => sized(Buffer.from(text));
const exported = (text: string, kind: number, index: number): Buffer => join(name(text), [kind], leb(index));
const functionType = ({ parameters, results }: Signature): Buffer =>
  join([FUNCTION_TYPE], sized(parameters), sized(results));

export interface PatchedModule {
  bytes: Buffer<ArrayBuffer>;
  /** The slot that the probe calls, which SLOTS counts from. */
  probeSlot: number;
  /** The indices of the functions whose frames Asyncify can fold away. */
  foldable: ReadonlySet<number>;
}

/**
 * Exports CALLED, routes each of INTERCEPTED through a table slot while exporting its old body
 * under its name, and has the CPU core run this before every instruction:
 *
 *     if (++moment >= alarm || filter[(cs.base + eip) % FILTER_SIZE]) probe();
 */
export function patch(module: WasmModule): PatchedModule {
  const table = module.read(SECTION.table);
  table.at += 3; // One table, of functions, with a maximum.
  const probeSlot = table.number();
  const probeType = module.read(SECTION.type).number();
  const filterGlobal = module.read(SECTION.global).number();

  const bodies = [...module.bodies];
  const core = module.function("CPU_Core_Normal_Run");
  bodies[core.index - module.importCount] = join(
    core.body.subarray(0, PROBE_OFFSET),
    [
      ...constant(PROBE_DATA.moment),
      ...loadDouble(PROBE_DATA.moment),
      ...DOUBLE.one,
      DOUBLE.add,
      ...DOUBLE.store,
    ],
    [...loadDouble(PROBE_DATA.moment), ...loadDouble(PROBE_DATA.alarm), DOUBLE.atLeast],
    [...loadWord(ADDRESS.segmentBases + 4), ...loadWord(ADDRESS.registers + 32), ADD],
    [...constant(FILTER_SIZE - 1), AND, ...getGlobal(filterGlobal), ADD, ...LOAD_BYTE],
    [ADD, ...IF, ...callSlot(probeSlot, probeType), END],
    core.body.subarray(PROBE_OFFSET),
  );

  const exports = [
    exported("memory", KIND.memory, 0),
    exported("table", KIND.table, 0),
    exported("filter", KIND.global, filterGlobal),
    ...Object.entries(GLOBALS).map(([global, index]) => exported(global, KIND.global, index)),
    ...CALLED.map((called) => exported(called, KIND.function, module.function(called).index)),
  ];
  const movedTypes = INTERCEPTED.map((intercepted, position) => {
    const { index, typeIndex, signature } = module.function(intercepted);
    const body = required(bodies[index - module.importCount], intercepted);
    const pushArguments = signature.parameters.flatMap((_, local) => [0x20, local]);
    bodies[index - module.importCount] = join(
      [0],
      pushArguments,
      callSlot(probeSlot + SLOTS.intercepts + position, typeIndex),
      [END],
    );
    exports.push(exported(intercepted, KIND.function, module.importCount + bodies.length));
    bodies.push(body);
    return leb(typeIndex);
  });

  const sections = new Map(module.sections);
  const append = (id: number, items: Uint8Array[] | number[][]): void => {
    sections.set(id, appendToVector(module.section(id), items));
  };
  const mutableZero = [I32, 1, ...constant(0), END];
  append(SECTION.type, [functionType({ parameters: [], results: [] })]);
  append(SECTION.function, movedTypes);
  append(SECTION.global, [mutableZero]);
  append(SECTION.export, exports);
  // Without a maximum, so that the table can grow.
  sections.set(
    SECTION.table,
    vector([[FUNCREF, 0, ...leb(probeSlot + SLOTS.intercepts + INTERCEPTED.length)]]),
  );
  sections.set(SECTION.code, vector(bodies.map(sized)));

  const instrumented = bodies.flatMap((body, position) =>
    body.subarray(0, PROLOGUE_BYTES).includes(REWIND_TEST) ? [module.importCount + position] : [],
  );
  // What is left in the place of an intercepted function has no state of its own to fold.
  const foldable = new Set([...instrumented, ...INTERCEPTED.map((moved) => module.function(moved).index)]);
  return { bytes: writeSections(sections), probeSlot, foldable };
}

/** A table holds only WebAssembly functions. This module exports as `f` the function it imports as `js.f`. */
export function adapterModule(signature: Signature): Buffer<ArrayBuffer> {
  return writeSections([
    [SECTION.type, vector([functionType(signature)])],
    [SECTION.import, vector([join(name("js"), name("f"), [KIND.function, 0])])],
    [SECTION.export, vector([exported("f", KIND.function, 0)])],
  ]);
}
