; POINTER.COM follows the mouse in one of the ways that programs do. A test fills in the settings at
; its entry. Unless the driver does it, the program draws its pointer itself, which needs mode 13h.

        cpu 386
        %include "dos.inc"
        org COM_ORIGIN

MOUSE_SHOW      equ 1
MOUSE_X_RANGE   equ 7
MOUSE_Y_RANGE   equ 8
MOUSE_MOTION    equ 0Bh
MOUSE_HANDLER   equ 0Ch
ON_MOTION       equ 1
SYSTEM          equ 15h
PS2_ENABLE      equ 0C200h
PS2_HANDLER     equ 0C207h
X_IS_NEGATIVE   equ 10h
Y_IS_NEGATIVE   equ 20h
FAST            equ 2                   ; a packet of more mickeys counts double, as in Windows
VIDEO_SEGMENT   equ 0A000h
COLUMNS         equ 320
LINES           equ 200
SIDE            equ 6
WHITE           equ 15

start:          mov ax, [mode]
                int VIDEO
                mov ax, MOUSE_RESET
                int MOUSE
                cmp word [range + 2], 0
                je .ranged
                mov ax, MOUSE_X_RANGE
                mov cx, [range]
                mov dx, [range + 2]
                int MOUSE
                mov ax, MOUSE_Y_RANGE
                mov cx, [range + 4]
                mov dx, [range + 6]
                int MOUSE
.ranged:        jmp [method]

by_driver:      mov ax, MOUSE_SHOW
                int MOUSE
by_position:    mov ax, MOUSE_STATUS
                int MOUSE
                mov [place], cx
                mov [place + 2], dx
                or [clicked], bx
                hlt
                jmp by_position

by_mickeys:     mov ax, MOUSE_MOTION
                int MOUSE
                call travel
                call draw
                hlt
                jmp by_mickeys

by_handler:     mov ax, MOUSE_HANDLER
                mov cx, ON_MOTION
                mov dx, on_event
                int MOUSE
                jmp keep_drawing

by_packets:     mov ax, PS2_HANDLER
                mov bx, on_packet
                int SYSTEM
                mov ax, PS2_ENABLE
                mov bh, 1
                int SYSTEM
keep_drawing:   call draw
                hlt
                jmp keep_drawing

; Far. In: SI, DI = the driver's running counts of mickeys. Changes AX, BX, CX, DX.
on_event:       mov cx, si
                mov dx, di
                xchg si, [cs:counts]
                xchg di, [cs:counts + 2]
                sub cx, si
                sub dx, di
                call travel
                retf

; Far. In: the packet's status, x and y on the stack. Changes nothing.
on_packet:      pusha
                mov bp, sp
                mov al, [bp + 26]
                mov cx, [bp + 24]
                mov dx, [bp + 22]
                test al, X_IS_NEGATIVE
                setnz ch
                neg ch
                test al, Y_IS_NEGATIVE
                setnz dh
                neg dh
                neg dx
                cmp cx, FAST
                jle .slow
                add cx, cx
                add dx, dx
.slow:          call travel
                popa
                retf

; Moves the pointer by CX and DX mickeys, as far as the screen goes. Changes AX, BX, CX, DX.
travel:         mov ax, cx
                mov cl, [cs:slowness]
                xor bx, bx
                push dx
                mov dx, COLUMNS - 1
                call .axis
                pop ax
                mov bx, 2
                mov dx, LINES - 1
.axis:          shl dx, cl
                add ax, [cs:mickeys + bx]
                jns .not_before
                xor ax, ax
.not_before:    cmp ax, dx
                jle .within
                mov ax, dx
.within:        mov [cs:mickeys + bx], ax
                shr ax, cl
                mov [cs:place + bx], ax
                ret

; Moves the square on the screen to the pointer's place. Changes AX, CX, DX, DI.
draw:           imul ax, [place + 2], COLUMNS
                add ax, [place]
                mov di, ax
                xchg di, [drawn_at]
                cmp di, ax
                je .done
                push ax
                xor al, al
                call .square
                pop di
                mov al, [colour]
.square:        push es
                push VIDEO_SEGMENT
                pop es
                mov dx, SIDE
.line:          mov cx, SIDE
                rep stosb
                add di, COLUMNS - SIDE
                dec dx
                jnz .line
                pop es
.done:          ret

mode:           dw 13h
method:         dw by_driver
range:          dw 0, 0, 0, 0           ; least and greatest x, then y; the driver's own if all are 0
slowness:       dw 0                    ; a pixel takes 2 to this power mickeys
colour:         dw WHITE
place:          dw 0, 0
clicked:        dw 0
mickeys:        dw 77, 55
counts:         dw 0, 0
drawn_at:       dw -1
