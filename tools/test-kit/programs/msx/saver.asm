; A cartridge that saves on command: a sector, through a floppy controller on Microsol's ports, or a byte,
; to the SRAM of an ASCII16SRAM2 mapper. It waits at `idle`, and clears `command` when it is done.

RAM:            equ 0xC000
command:        equ RAM
side:           equ RAM + 1
sector:         equ RAM + 2             ; of track 0, from 1
result:         equ RAM + 3             ; the controller's status, or the byte that SRAM held
buffer:         equ RAM + 0x100

WRITE_SECTOR:   equ 1
READ_SRAM:      equ 2
WRITE_SRAM:     equ 3                   ; the first byte of `buffer`

FDC_COMMAND:    equ 0xD0
FDC_STATUS:     equ 0xD0
FDC_TRACK:      equ 0xD1
FDC_SECTOR:     equ 0xD2
FDC_DATA:       equ 0xD3
FDC_DRIVE:      equ 0xD4
DRIVE_A_MOTOR:  equ 0x21
FDC_ABORT:      equ 0xD0
FDC_WRITE:      equ 0xA0
SLOT_SELECT:    equ 0xA8
PAGE_2_BANK:    equ 0x7000
SRAM_BANK:      equ 0x10
SRAM:           equ 0x8000

        org 0x4000
        db "AB"
        dw init
        ds 12

init:
        di
        in a,(SLOT_SELECT)              ; page 2 gets the slot of page 1
        and 0xCF
        ld b,a
        and 0x0C
        rlca
        rlca
        or b
        out (SLOT_SELECT),a
        ld a,SRAM_BANK
        ld (PAGE_2_BANK),a
done:
        xor a
        ld (command),a
idle:
        ld a,(command)
        cp WRITE_SECTOR
        jr z,write_sector
        cp READ_SRAM
        jr z,read_sram
        cp WRITE_SRAM
        jr nz,idle
        ld a,(buffer)
        ld (SRAM),a
read_sram:
        ld a,(SRAM)
        jr finish

write_sector:
        ld a,(side)
        rlca
        rlca
        rlca
        rlca
        or DRIVE_A_MOTOR
        out (FDC_DRIVE),a
        ld a,FDC_ABORT                  ; the seek that a reset starts may still be going on
        out (FDC_COMMAND),a
        xor a
        out (FDC_TRACK),a
        ld a,(sector)
        out (FDC_SECTOR),a
        ld hl,buffer
        ld c,FDC_DATA
        ld a,FDC_WRITE
        out (FDC_COMMAND),a
poll:
        in a,(FDC_STATUS)
        rrca
        jr nc,written                   ; no longer busy
        rrca
        jr nc,poll                      ; no request for data
        outi
        jr poll
written:
        rlca
finish:
        ld (result),a
finished:
        jr done

        ds 0x8000 - $, 0xFF
