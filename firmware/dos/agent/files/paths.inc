; Turning a request's path into a DOS path under the root.

MAX_PATH                equ 80
MAX_ROOT                equ 3 + 64
PATH_SIZE               equ 128
NAME_ROOM               equ 16          ; for a wildcard, or the name of a temporary file
BASE_CHARACTERS         equ 8
EXTENSION_CHARACTERS    equ 3
DELETE_CHARACTER        equ 7Fh

READ_ONLY               equ 01h
HIDDEN                  equ 02h
SYSTEM                  equ 04h
VOLUME_LABEL            equ 08h
FOLDER                  equ 10h
ARCHIVE                 equ 20h

OPEN_TO_READ            equ DOS_OPEN << 8 | 40h         ; shared with anyone
GET_DEVICE_FLAGS        equ DOS_IOCTL << 8 | 00h
IS_DEVICE               equ 80h
GET_DRIVE_LETTER        equ DOS_IOCTL << 8 | 0Eh

path            equ PSP_TAIL

root:           times MAX_ROOT + 1 db 0 ; without a final backslash; empty for ALL

forbidden:      db '":*+,;<=>?[]|', DELETE_CHARACTER
.count          equ $ - forbidden
device_names:   db "CONPRNAUXNUL"
.numbered:      db "COMLPT"
.end:

bad_path:       refusal ERROR_INVALID, "not a path of 8.3 names"
is_device:      refusal ERROR_INVALID, "a device name"

; The same as `take_path`, but refuses the root.
take_named_path:
        call take_path
        jc bad_path
        ret

; Fills `path`, or refuses the request. In: SI the path that ends the request.
; Out: DI the end of `path`; carry if it names the root or a drive. Changes all.
take_path:
        lodsb
        mov ah, 0
        mov cx, ax
        add ax, si
        sub ax, message
        cmp ax, [message_length]
        jne malformed
        cmp cx, MAX_PATH
        ja bad_path
        push si
        mov si, root
        mov di, path
        call copy_text
        pop si
        cmp di, path
        jne .rooted
        call take_drive
.rooted:
        mov ax, di
        add ax, cx
        cmp ax, path + PATH_SIZE - NAME_ROOM
        ja bad_path
        call require_present_drive
        stc
        jcxz .done
.name:  call take_name
        jc .name
        call refuse_installed_device
        clc
.done:  ret

; Copies `C:` from `C:\`. In and out: SI and CX the rest of the request, DI the end of `path`. Changes AX.
take_drive:
        sub cx, 3
        jb .bad
        lodsw
        and al, UPPER_CASE
        stosw
        sub ax, "A:"
        cmp ax, 'Z' - 'A'
        ja .bad
        lodsb
        call is_separator
        jne .bad
        ret
.bad:   jmp bad_path

; Where one drive is both A: and B:, DOS would ask at the screen for the other disk. Changes AX, BX.
require_present_drive:
        mov bl, [path]
        sub bl, 'A' - 1
        cmp bl, 2
        ja .done
        mov ax, GET_DRIVE_LETTER
        int DOS
        jc .done
        test al, al
        jz .done
        cmp al, bl
        jne not_ready
.done:  ret

; Appends a backslash and one 8.3 name. In and out: as `take_drive`. Out: carry if a separator followed.
; Changes AX, BX, DX.
take_name:
        mov al, '\'
        stosb
        mov bx, di
        mov dx, BASE_CHARACTERS         ; DL counts down, and DH is set after the dot
.next:  clc
        jcxz .end
        dec cx
        lodsb
        call is_separator
        stc
        je .end
        cmp al, '.'
        jne .character
        cmp di, bx
        je .bad
        test dh, dh
        jnz .bad
        mov dx, 1 << 8 | EXTENSION_CHARACTERS + 1
.character:
        stosb
        dec dl
        js .bad
        cmp al, ' '
        jbe .bad
        push_all cx, di
        mov di, forbidden
        mov cx, forbidden.count
        repne scasb
        pop_all cx, di
        jne .next
.bad:   jmp bad_path
.end:   pushf
        mov byte [di], 0
        cmp di, bx
        je .bad
        call refuse_standard_device
        popf
        ret

; In: AL character. Out: ZF if it is a slash of either kind.
is_separator:
        cmp al, '\'
        je .done
        cmp al, '/'
.done:  ret

; These are refused even where this DOS lacks them. In: BX a name that ends in 0. Changes AX, BX, DX.
refuse_standard_device:
        push si
        mov dx, [bx]
        and dx, UPPER_CASE << 8 | UPPER_CASE
        mov si, device_names
.next:  lodsw
        cmp ax, dx
        lodsb
        jne .other
        xor al, [bx + 2]
        test al, UPPER_CASE
        jz .match
.other: cmp si, device_names.end
        jb .next
.done:  pop si
        ret
.match: mov ax, [bx + 3]
        cmp si, device_names.numbered
        jbe .ends
        sub al, '1'
        cmp al, 9
        jae .done
        mov al, ah
.ends:  cmp al, '.'
        je .device
        test al, al
        jnz .done
.device:
        jmp is_device

; Drivers add names of their own, such as EMMXXXX0. In: `path`. Changes AX, BX, DX.
refuse_installed_device:
        mov dx, path
        mov ax, OPEN_TO_READ
        call try_dos
        jc .done
        xchg bx, ax
        mov ax, GET_DEVICE_FLAGS
        int DOS
        mov ah, DOS_CLOSE
        int DOS
        test dl, IS_DEVICE
        jnz refuse_standard_device.device
.done:  ret

; Out: DX `path`; CX its attributes, or carry and AX an error if there is nothing of that name.
path_attributes:
        mov dx, path
; The same for the name at DX.
attributes_of:
        mov ax, DOS_ATTRIBUTES << 8
        jmp try_dos

; Refuses the request unless `path` exists. Out: DX `path`, CX its attributes, ZF for a file. Changes AX.
require_entry:
        call path_attributes
        jc dos_failure
        test cl, FOLDER
        ret
