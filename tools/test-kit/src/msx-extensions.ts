/** The XML of an openMSX extension that has one device. */
export const extensionOf = (device: string): string =>
  `<?xml version="1.0" ?><!DOCTYPE msxconfig SYSTEM 'msxconfig2.dtd'><msxconfig><devices>
  <primary slot="any"><secondary slot="any">${device}</secondary></primary></devices></msxconfig>`;

/** The floppy controller that SAVER.ROM drives. It wants a `fdc.rom` of 16 KB beside it, which may be blank. */
export const FLOPPY_EXTENSION =
  extensionOf(`<WD2793 id="fdc"><connectionstyle>Microsol</connectionstyle><drives>2</drives>
  <io base="0xD0" num="8"/><mem base="0x4000" size="0x4000"/><rom><filename>fdc.rom</filename></rom></WD2793>`);
