; The Z80's program for the debugger's contract. The 8086's has the same labels, and does the same at each.
; HL is the accumulator and BC the counter. The includer sets REBUILT, which moves `bump` and renames `draft`.

counter:        equ 0xC000
secret:         equ counter + 1
buffer:         equ counter + 2
FILL_LENGTH:    equ 300
FILL_BYTE:      equ 0x55
SECRET_BYTE:    equ 0xEF
DEPTH:          equ 5
PASSES:         equ 100
QUICK_CALLS:    equ 10
SLOW_TURNS:     equ 400

        org 0x4000
        db "AB"
        dw _main
        ds 12

_main:
        ld hl,0x1234
second:
        xor a
        ld (counter),a
        ld a,SECRET_BYTE
        ld (secret),a
call_site:
        call bump
after_call:
        ld hl,filling
        ld de,buffer
        ld bc,FILL_LENGTH
fill_site:
        ldir
after_fill:
        ld hl,0
        ld bc,DEPTH
sum_site:
        call sum
after_sum:
        ld hl,counter
        ld bc,PASSES
count_up:
        inc (hl)
after_count:
        dec c
        jr nz,count_up
read_site:
        ld a,(secret)
rewrite_site:
        ld (secret),a
after_rewrite:
        nop
work_site:
        call work
finish:
        jr finish

; Reached by setting PC. Counts its rounds.
forever:
        call work
        ld hl,counter
        inc (hl)
next_round:
        jr forever

; Reached by setting PC. Only the MSX has frames to wait for.
each_frame:
        call work
        ei
        halt
        jr each_frame

        if REBUILT
final:
        nop
        nop
        else
draft:
        nop
        endif

; Out: HL + 1
bump:
        inc hl
        ret

; In: BC, from 1 to 255. Out: HL + BC + (BC - 1) + ... + 1. Changes: BC, F
; It pops before it calls, so the inner return runs no deeper in the stack than `holding` does.
sum:
        add hl,bc
        dec c
        jr z,sum_end
        push hl
holding:
        pop hl
recurse_site:
        call sum
after_recurse:
        nop
sum_end:
        ret

; Changes: AF, BC, HL
work:
        ld b,QUICK_CALLS
work_next:
        call quick
        djnz work_next
        call slow
        ret

; Changes: HL
quick:
        inc hl
        ret

; Takes about a fifth of a frame. Changes: AF, BC
slow:
        ld bc,SLOW_TURNS
slow_next:
        dec bc
        ld a,b
        or c
        jr nz,slow_next
        ret

message:
        db "drill text"
filling:
        ds FILL_LENGTH, FILL_BYTE

        ds 0x6000 - $
