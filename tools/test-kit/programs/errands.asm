; ERRANDS.COM: reads LEVEL.DAT, deletes OLD.DAT, renames FROM.DAT to TO.DAT and makes the folder MAPS,
; whether or not any of that works. Then it prints the names of MAPS\*.MAP, with another search after each.

        cpu 386
        %include "dos.inc"
        org COM_ORIGIN

CMOS_INDEX      equ 70h
CMOS_DATA       equ 71h
CMOS_HOUR       equ 4
DTA_NAME        equ 30
DTA_SIZE        equ 43
LEVEL_SIZE      equ 8

%macro dos_call 2
                mov dx, %2
                mov ax, %1 << 8
                int DOS
%endmacro

start:          mov al, CMOS_HOUR
                out CMOS_INDEX, al
                in al, CMOS_DATA
                mov [hour], al
                dos_call DOS_OPEN, level_name
                mov bx, ax
                mov cx, LEVEL_SIZE
                dos_call DOS_READ, level
                mov ah, DOS_CLOSE
                int DOS
                dos_call DOS_DELETE, old_name
                mov di, to_name
                dos_call DOS_RENAME, from_name
                dos_call DOS_MAKE_DIRECTORY, folder_name
                setc [had_folder]

                dos_call DOS_SET_DTA, outer
                xor cx, cx
                dos_call DOS_FIND_FIRST, pattern
.check:         jc finish
                call found
                dos_call DOS_SET_DTA, inner
                dos_call DOS_FIND_FIRST, level_name
                dos_call DOS_SET_DTA, outer
                mov ah, DOS_FIND_NEXT
                int DOS
                jmp .check

finish:         mov ax, DOS_EXIT << 8
                int DOS

; Prints the name that the outer search has found, and a space. Changes AX, DL, SI.
found:          mov si, outer + DTA_NAME
.next:          mov dl, [si]
                inc si
                test dl, dl
                jz .end
                mov ah, DOS_PUT_CHARACTER
                int DOS
                jmp .next
.end:           mov dl, " "
                mov ah, DOS_PUT_CHARACTER
                int DOS
                ret

level_name:     db "LEVEL.DAT", 0
old_name:       db "OLD.DAT", 0
from_name:      db "FROM.DAT", 0
to_name:        db "TO.DAT", 0
folder_name:    db "MAPS", 0
pattern:        db "MAPS\*.MAP", 0
hour:           db 0
had_folder:     db 0
level:          times LEVEL_SIZE db 0
outer:          times DTA_SIZE db 0
inner:          times DTA_SIZE db 0
