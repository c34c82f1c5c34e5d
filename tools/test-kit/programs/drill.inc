; The 8086's program for the debugger's contract. The Z80's has the same labels, and does the same at each.
; AX is the accumulator and CX the counter. The includer sets REBUILT, which moves `bump` and renames `draft`.

        cpu 8086
        %include "dos.inc"
        org COM_ORIGIN

FILL_LENGTH     equ 300
FILL_BYTE       equ 55h
SECRET_BYTE     equ 0EFh
DEPTH           equ 5
PASSES          equ 100
QUICK_CALLS     equ 10
SLOW_TURNS      equ 5000

_main:          mov ax, 1234h
second:         mov byte [counter], 0
                mov byte [secret], SECRET_BYTE
call_site:      call bump
after_call:     mov di, buffer
                mov cx, FILL_LENGTH
                mov al, FILL_BYTE
                cld
fill_site:      rep stosb
after_fill:     xor ax, ax
                mov cx, DEPTH
sum_site:       call sum
after_sum:      mov cx, PASSES
count_up:       inc byte [counter]
after_count:    loop count_up
read_site:      mov al, [secret]
rewrite_site:   mov [secret], al
after_rewrite:  nop
work_site:      call work
finish:         jmp finish

; Reached by setting IP. Counts its rounds.
forever:        call work
                inc byte [counter]
next_round:     jmp forever

%if REBUILT
final:          nop
                nop
%else
draft:          nop
%endif

; Out: AX + 1.
bump:           inc ax
                ret

; In: CX, at least 1. Out: AX + CX + (CX - 1) + ... + 1. Changes CX.
; It pops before it calls, so the inner return runs no deeper in the stack than `holding` does.
sum:            add ax, cx
                dec cx
                jz sum_end
                push ax
holding:        pop ax
recurse_site:   call sum
after_recurse:  nop
sum_end:        ret

; Changes AX and CX.
work:           mov cx, QUICK_CALLS
.next:          call quick
                loop .next
                call slow
                ret

; Changes AX.
quick:          inc ax
                ret

; Changes CX.
slow:           mov cx, SLOW_TURNS
.next:          dec cx
                jnz .next
                ret

message:        db "drill text"
counter:        db 0
secret:         db 0
buffer:
