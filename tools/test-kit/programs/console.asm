; CONSOLE.COM has routines that use the text screen and the keyboard. A test starts at one of them.

        cpu 186
        %include "dos.inc"
        org COM_ORIGIN

VIDEO_CURSOR    equ 02h
VIDEO_STAMP     equ 09h
VIDEO_CHARACTER equ 0Ah
VIDEO_STRING    equ 13h
WITH_COLOURS    equ 3
GRAPHICS_MODE   equ 13h
FAST_CONSOLE    equ 29h
DOS_READ_ECHO   equ 01h
READ_ANY_KEY    equ 10h
BREAK_VECTOR    equ 1Bh
BELL            equ 7
GREY            equ 7
FLOOD_BYTES     equ 9000

%macro service 3
                mov ax, %2 << 8 | %3
                int %1
%endmacro

%macro cursor 2
                mov dx, %1 << 8 | %2
                service VIDEO, VIDEO_CURSOR, 0
%endmacro

print_in_graphics:
                service VIDEO, VIDEO_SET_MODE, GRAPHICS_MODE
print:          mov bx, GREY
                service FAST_CONSOLE, 0, 'A'
                service VIDEO, VIDEO_TELETYPE, 'B'
                mov dx, ring
                service DOS, DOS_PUT_STRING, 0
                mov cx, 1
                service VIDEO, VIDEO_STAMP, 'D'         ; for its colour, and then typed
                service VIDEO, VIDEO_TELETYPE, 'D'
                service VIDEO, VIDEO_STAMP, ' '
                service VIDEO, VIDEO_TELETYPE, 'E'
                cursor 5, 0
                service VIDEO, VIDEO_STAMP, 'l'
                cursor 5, 1
                service VIDEO, VIDEO_CHARACTER, 'l'
                cursor 5, 4
                mov cx, 3
                service VIDEO, VIDEO_CHARACTER, '-'
                mov bp, coloured
                mov cx, 2
                mov dx, 7 << 8
                service VIDEO, VIDEO_STRING, WITH_COLOURS
                service DOS, DOS_READ_ECHO, 0
                ret

; Writes the zeros behind the program to both streams.
flood:          mov bx, STDOUT
.stream:        mov cx, FLOOD_BYTES
                mov dx, keys
                service DOS, DOS_WRITE, 0
                inc bx
                cmp bx, STDERR
                jbe .stream
                ret

read_keys:      mov dx, on_break
                service DOS, DOS_SET_VECTOR, BREAK_VECTOR
.next:          service KEYBOARD, READ_ANY_KEY, 0
                mov bx, [key_count]
                add bx, bx
                mov [keys + bx], ax
                inc word [key_count]
                jmp .next

on_break:       inc word [cs:breaks]
                iret

ring:           db BELL, 'C$'
coloured:       db 'o', GREY, 'k', GREY
breaks:         dw 0
key_count:      dw 0
keys:                                   ; in the free memory behind the program
