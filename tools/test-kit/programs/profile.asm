; Routines whose calls and time are known, for profiles. A LOOP takes one cycle a turn.

                cpu 386
                org 100h

DOS             equ 21h
DOS_EXIT        equ 4C00h
TIMER_VECTOR    equ 1Ch * 4
ROUNDS          equ 40

; Spends about %1 cycles. Changes CX.
%macro spend 1
                mov cx, %1
%%again:        loop %%again
%endmacro

start:          cli
                mov bp, ROUNDS
round:          call outer
                call [chosen]
                call with_data
                db "data"
                call jumper
                call dropper
dropped:        dec bp
                jnz round
waiting:        push 0
                pop es
                mov word [es:TIMER_VECTOR], on_timer
                mov [es:TIMER_VECTOR + 2], cs
                sti
.tick:          hlt
                cmp byte [ticks], 3
                jb .tick
finished:       mov ax, DOS_EXIT
                int DOS

; All routines change CX.
outer:          spend 5000
                call inner
outer_tail:     spend 5000
                ret

inner:          spend 10000
inner_label:    spend 10000
                ret

indirect:       spend 30000
                ret

; Goes on behind four bytes of data. Changes BX.
with_data:      pop bx
                spend 4000
                add bx, 4
                jmp bx

; Leaves its return to another routine.
jumper:         spend 6000
                jmp inner

; Never returns. Changes AX.
dropper:        spend 10000
                pop ax
                jmp dropped

; An interrupt handler. Changes nothing.
on_timer:       push cx
                spend 1000
                inc byte [cs:ticks]
                pop cx
                iret

; For benchmarks: seven instructions a turn, two of them calls. Counts the turns in EAX, up to EDX.
call_race:      call racer
                cmp eax, edx
                jne call_race
                ret

racer:          inc eax
                call leaf
                ret

leaf:           ret

race_site:      call call_race
                jmp race_site

chosen:         dw indirect
ticks:          db 0
