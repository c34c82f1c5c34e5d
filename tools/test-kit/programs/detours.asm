; DETOURS.COM: every way for a routine to get back to its caller, or past it. It needs no DOS until `finish`.
; Where the call at NAME_site does not come back right behind itself, its caller goes on at NAME_resume.

        cpu 8086
        %include "dos.inc"
        org COM_ORIGIN

TIMER_INTERRUPT   equ 8
OVERLAY_INTERRUPT equ 3Fh
INLINE_INTERRUPT  equ 60h
RELAY_INTERRUPT   equ 61h
TIMER_PORT        equ 40h
TIMER_CONTROL     equ 43h
TIMER_RATE_MODE   equ 34h
TIMER_DIVISOR     equ 11                ; about 90 instructions at 10,000 cycles
PIC_PORT          equ 20h
END_OF_INTERRUPT  equ 20h
MAIN_STACK        equ 8000h
HIGH_STACK        equ 9000h
TIMER_STACK       equ 0A000h
LOW_STACK         equ 7000h
JMP_FAR           equ 0EAh
OVERLAY_RECORD    equ 5

%macro set_vector 2
                mov word [es:%1 * 4], %2
                mov [es:%1 * 4 + 2], cs
%endmacro

; Microsoft's form: the interrupt, a segment's number and an offset.
%macro overlay_call 1
                int OVERLAY_INTERRUPT
                db 1
                dw %1
%endmacro

start:          mov sp, MAIN_STACK
                xor ax, ax
                mov es, ax
                set_vector OVERLAY_INTERRUPT, manager
                set_vector INLINE_INTERRUPT, skip_by_iret
                set_vector RELAY_INTERRUPT, manager
                call frames
                call inline_data
                call stacks
                call long_jumps
microsoft:      call overlays
                set_vector OVERLAY_INTERRUPT, stub_manager
borland:        call stubs
finish:         mov ax, DOS_EXIT << 8
                int DOS

; Has the timer break in all the time, and then goes to `start`.
with_timer:     cli
                xor ax, ax
                mov es, ax
                set_vector TIMER_INTERRUPT, on_timer
                mov al, TIMER_RATE_MODE
                out TIMER_CONTROL, al
                mov al, TIMER_DIVISOR
                out TIMER_PORT, al
                mov al, 0
                out TIMER_PORT, al
                sti
                jmp start

; Runs code of the program's own, on a stack that lies higher. Changes no register.
on_timer:       mov [timer_sp], sp
                mov sp, TIMER_STACK
                push ax
                push bx
                push cx
                mov bx, 1
                call switch
                mov ax, 2
                call grow
                pop ax
                mov al, END_OF_INTERRUPT
                out PIC_PORT, al
                pop cx
                pop bx
                pop ax
                mov sp, [timer_sp]
                iret

%include "detours/frames.inc"
%include "detours/inline.inc"
%include "detours/jumps.inc"
%include "detours/overlays.inc"

timer_sp:       dw 0
