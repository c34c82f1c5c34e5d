; A cartridge that calls `round` for ever. Once interrupts are switched on, one comes every third line.

VDP_CONTROL     = 0x99
VECTORS         = 0xE000
VECTOR_BYTE     = 0xE1
OP_JP           = 0xC3
LINE_INTERRUPTS = 0x10
LINES_BETWEEN   = 3
LAST_LINE       = 210

; Changes: A
        .macro  write_vdp register
        out     (VDP_CONTROL),a
        ld      a,#0x80 + register
        out     (VDP_CONTROL),a
        .endm

        .globl  _round

        .area   _HEADER (ABS)
        .org    0x4000
        .ascii  "AB"
        .dw     init
        .ds     12

init:   di
        ld      hl,#VECTORS
        ld      de,#VECTORS + 1
        ld      bc,#256
        ld      (hl),#VECTOR_BYTE
        ldir
        ld      a,#OP_JP
        ld      (VECTOR_BYTE * 0x101),a
        ld      hl,#on_line
        ld      (VECTOR_BYTE * 0x101 + 1),hl
        ld      a,#>VECTORS
        ld      i,a
        im      2
        ld      a,#LINE_INTERRUPTS
        write_vdp 0
        xor     a
        write_vdp 1
        ld      a,#1
        write_vdp 15
again:: call    _round
        jr      again

; Asks for the next line's interrupt. Changes: nothing
on_line:
        push    af
        in      a,(VDP_CONTROL)
        ld      a,(line)
        add     a,#LINES_BETWEEN
        cp      a,#LAST_LINE
        jr      c,next_line
        xor     a
next_line:
        ld      (line),a
        write_vdp 19
        pop     af
        ei
        reti

; What SDCC's banked calls need. There is only one bank.
get_bank::
        ld      a,#0
set_bank::
        ret

        .area   _CODE
        .area   _HOME
        .area   _DATA
line:   .ds     1
