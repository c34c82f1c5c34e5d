; Uploads. The data goes to RA$nnnn.TMP beside the target, and the old file waits as RA$nnnn.OLD until
; the new one has its name. It stays hidden or a system file if the old one was.

MAX_WIDE_WRITE          equ 1016
NUMBER_DIGITS           equ 4
SET_ATTRIBUTES          equ 1

struc UploadRequest
  .overwrite            resb 1
  .size                 resd 1
  .crc                  resd 1
  .path:
endstruc

aside_path      equ message + MAX_FRAGMENT      ; clear of the requests that use it

upload:         times UploadRequest_size db 0
.has_temporary: db 0
.attributes:    db 0                    ; of the old file
.number:        dw 0
.target:        times PATH_SIZE - NAME_ROOM + 2 db 0

; The handlers of FILE_WRITE_BEGIN, FILE_WRITE_BLOCK and FILE_WRITE_COMMIT.
begin_upload:
        call discard_transfer
        mov si, message
        mov di, upload
        mov cx, UploadRequest_size
        rep movsb
        call take_named_path
        cmp byte [upload + UploadRequest.overwrite], 1
        ja invalid
        mov si, path
        mov di, upload.target
        call copy_text
        call .size
        call require_size
        call inspect_target
        call create_temporary
        call .size
        mov bl, UPLOAD
        call open_transfer
        times 2 movsw
        ret
.size:  mov ax, [upload + UploadRequest.size]
        mov dx, [upload + UploadRequest.size + 2]
        ret

write_block:
        sub cx, Block.crc
        jb .malformed
        cmp cx, [si + Block.length]
        je .sized
.malformed:
        jmp malformed
.sized: mov bx, MAX_WIDE_WRITE
        mov al, UPLOAD
        call require_file_block
        cmp cx, [si + Block.length]
        jne invalid
        add si, Block.crc
        mov dx, si
        mov ah, DOS_WRITE
        call move_block
        jb disk_full
        mov byte [transfer.kind], UPLOAD
        and word [message + Block.length], 0
        jmp count_block

commit_upload:
        mov al, UPLOAD
        call require_transfer
        call close_transfer
        mov si, transfer.offset
        mov di, upload + UploadRequest.size
        mov cx, UploadRequest.path - UploadRequest.size
        repe cmpsb
        jne damaged
        call close_file
        jc .failed
        call name_aside
        call inspect_target
        sbb bp, bp                      ; 0 if there is an old file
        jnz .install
        mov [upload.attributes], cl
        mov di, aside_path
        mov ah, DOS_RENAME
        call must_dos
.install:
        call name_temporary
        call .rename_to_target
        mov dx, aside_path
        jc .undo
        dec byte [upload.has_temporary]
        test bp, bp
        jnz .done
        mov ah, DOS_DELETE
        int DOS
        mov cl, [upload.attributes]
        and cx, HIDDEN | SYSTEM
        jz .done
        or cl, ARCHIVE
        mov dx, upload.target
        mov ax, DOS_ATTRIBUTES << 8 | SET_ATTRIBUTES
        int DOS
.done:  jmp close_transfer
.undo:  test bp, bp
        jnz .failed
        push ax
        call .rename_to_target
        pop ax
.failed:
        jmp dos_failure
.rename_to_target:
        mov di, upload.target
        mov ah, DOS_RENAME
        int DOS
        ret

; Refuses the request if the target may not be replaced. Out: DX its name, CL its attributes, carry if it
; does not exist. Changes AX, CH.
inspect_target:
        mov dx, upload.target
        call attributes_of
        jc .done
        test cl, FOLDER
        jnz is_folder
        cmp byte [upload + UploadRequest.overwrite], 0
        je name_taken
        test cl, READ_ONLY
        jnz read_only
.done:  ret

; Opens a new temporary file, under a number that neither of the two names has yet. Changes all.
create_temporary:
        inc word [upload.number]
        call name_aside
        call attributes_of
        jnc create_temporary
        call name_temporary
        call attributes_of
        jnc create_temporary
        xor cx, cx
        mov ah, DOS_CREATE_NEW
        call must_dos
        mov [file], ax
        inc byte [upload.has_temporary]
        ret

; Out: DX the name. Changes AX, BX, CX, SI, DI, as does `name_temporary`.
name_aside:
        mov dx, aside_path
        call name_sibling
        mov si, .ending
        jmp copy_text
.ending: db ".OLD", 0

name_temporary:
        mov dx, path
        call name_sibling
        mov si, .ending
        jmp copy_text
.ending: db ".TMP", 0

; In: DX room. Out: the target's folder and RA$nnnn there, DI past them. Changes AX, BX, CX, SI.
name_sibling:
        mov si, upload.target
        mov di, dx
        call copy_text
.back:  dec di
        cmp byte [di - 1], '\'
        jne .back
        mov ax, "RA"
        stosw
        mov al, '$'
        stosb
        mov bx, [upload.number]
        mov cx, NUMBER_DIGITS << 8 | 4
.digit: rol bx, cl
        mov al, bl
        call hex_digit
        stosb
        dec ch
        jnz .digit
        ret
