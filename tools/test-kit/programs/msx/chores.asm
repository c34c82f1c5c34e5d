; A MegaROM for the ASCII8 mapper that does the same work in every frame, calling in each way that programs do.
; The numbers in comments are cycles on an MSX, which adds one to each opcode byte.

        include "msx.inc"

RAM:            equ 0xC000
frame_count:    equ RAM
saved_sp:       equ RAM + 2
; While this is not 0, the program works without waiting for frames.
hurried:        equ RAM + 4
STACK:          equ 0xE000
HANDLER_STACK:  equ 0xE100

BANKED:         equ 0x6000
BANK_SELECT:    equ 0x6800
BANK_SIZE:      equ 0x2000
; Segments 4 and 5 of the memory mapper each get a RET here.
mapped:         equ 0x8000
SEGMENT_SELECT: equ 0xFE
OP_RET:         equ 0xC9
DCOMPR:         equ 0x20
PSG_TONE:       equ 0

        org 0x4000
        db "AB"
        dw init
        ds 12

init:   di
        ld sp,STACK
        ld hl,0
        ld (frame_count),hl
        ld (hurried),hl
        ld hl,mapped
        ld a,4
        out (SEGMENT_SELECT),a
        ld (hl),OP_RET
        inc a
        out (SEGMENT_SELECT),a
        ld (hl),OP_RET
        ld a,OP_JP
        ld (H_TIMI),a
        ld hl,tick
        ld (H_TIMI + 1),hl
        ei
main:   ld a,(hurried)
        or a
        jr nz,awake
wait:   halt
awake:  ld hl,(frame_count)
        inc hl
counted:
        ld (frame_count),hl
        ld a,PSG_TONE
        out (PSG_SELECT),a
        ld a,l
        out (PSG_WRITE),a
        in a,(PSG_READ)
        call slow
        call quick
        call hands_on
        ld a,1
        ld (BANK_SELECT),a
        call BANKED
        ld a,2
        ld (BANK_SELECT),a
        call BANKED
        call BANKED
        ld a,4
        out (SEGMENT_SELECT),a
        call mapped
        inc a
        out (SEGMENT_SELECT),a
        call mapped
        call mapped
        ld hl,pointed_at
        call trampoline
        ld hl,come_back
        push hl
        ld hl,jumped_to
        jp (hl)
come_back:
        call skip_text
        db "text",0
        call framed
        ld a,4
        call recursive
        rst DCOMPR
        call gives_up
never:  jr never
recovered:
        jp main

; 14,434. Changes BC.
slow:   ld c,4                  ; 8
slow_outer:
        ld b,0                  ; 8
slow_inner:
        djnz slow_inner         ; 14, and 9 the last time
        dec c                   ; 5
        jr nz,slow_outer        ; 13, and 8 the last time
        ret                     ; 11

; 11
hands_on:
        jp quick

; 1,414. Changes B.
quick:  ld b,100
quick_loop:
        djnz quick_loop
        ret

; Goes to HL.
trampoline:
        jp (hl)

; 16
pointed_at:
        nop
        ret

; 21
jumped_to:
        nop
        nop
        ret

; Returns behind the text that follows the call. Changes AF and HL.
skip_text:
        pop hl
skip_next:
        call next_byte
        jr nz,skip_next
        jp (hl)

; Out: A, the byte at HL, with its flags. HL is one further.
next_byte:
        ld a,(hl)
        inc hl
        or a
        ret

; Begins as SDCC's functions do. Changes HL.
framed: call enter_frame
        pop ix
        ret

; Pushes IX under its own return address. Changes HL.
enter_frame:
        pop hl
        push ix
        jp (hl)

; Calls itself until A is 0.
recursive:
        dec a
        call nz,recursive
        ret

; Neither returns. They change HL.
gives_up:
        call fails
fails_not:
        ret
fails:  pop hl
        pop hl
        jp recovered

; The interrupt hook, which works on a stack of its own.
tick:   ld (saved_sp),sp
        ld sp,HANDLER_STACK
        call in_tick
        ld sp,(saved_sp)
        ret

in_tick:
        ret

        ds BANKED - $

; 2,814. Changes B.
        org BANKED
one:    ld b,200
one_loop:
        djnz one_loop
        ret
        ds BANKED + BANK_SIZE - $

; 719. Changes B.
        org BANKED
two:    nop
        ld b,50
two_loop:
        djnz two_loop
        ret
        ds BANKED + 2 * BANK_SIZE - $
