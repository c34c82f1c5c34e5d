; Starts a MegaROM whose banks take turns at 8000h. The linker defines BANK_REGISTER.

        .globl  BANK_REGISTER, _main, _music, b_music

ENASLT  = 0x0024
RSLREG  = 0x0138
H_TIMI  = 0xFD9F
CALLF   = 0xF7
STACK   = 0xF000

        .area   _CODE
        .ascii  "AB"
        .dw     init
        .ds     12

init::
        di
        ld      sp, #STACK
        call    RSLREG                  ; the cartridge is in a slot that is not expanded
        rrca
        rrca
        and     #3
        ld      (H_TIMI + 1), a
        ld      h, #0x80
        call    ENASLT
        ld      a, #CALLF
        ld      (H_TIMI), a
        ld      hl, #tick
        ld      (H_TIMI + 2), hl
        ld      a, #1
        call    set_bank
        ei
        call    _main

; In: A, the bank. Changes nothing else.
set_bank::
        ld      (bank), a
        ld      (BANK_REGISTER), a
        ret

; Out: A, the bank.
get_bank::
        ld      a, (bank)
        ret

; The hook of the VDP's interrupt. Changes all registers.
tick::
        call    get_bank
        push    af
        ld      a, #b_music
        call    set_bank
        call    _music
        pop     af
        jr      set_bank

        .area   _HOME
        .area   _DATA
bank:   .ds     1
