; HIDE: makes C:\SECRET.SYS a hidden system file.

%include "../../../guest/guest.inc"

ATTRIBUTES              equ 43h
SET                     equ 1
HIDDEN_SYSTEM           equ 06h

        mov dx, name
        mov cx, HIDDEN_SYSTEM
        service DOS, ATTRIBUTES, SET
        service DOS, EXIT

name:   db "C:\SECRET.SYS", 0
