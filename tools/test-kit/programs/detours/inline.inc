; Routines that come back behind data. All may change AX, BX, CX and SI.

inline_data:    mov cx, 3
text_site:      call skip_text
                db "ab", 0
text_resume:    loop text_site
pushed_site:    call skip_by_ret
                db 0C3h, 0FFh
pushed_resume:  nop
edited_site:    call skip_in_place
                dw 1234h
edited_resume:  nop
trap_site:      int INLINE_INTERRUPT
                db 5
trap_resume:    push bp
                mov bp, sp
sized_site:     call grow_inline
                dw 6
sized_resume:   mov sp, bp
                pop bp
                mov bx, 2
table_site:     call dispatch
                dw table_other, table_resume
table_other:    nop
table_resume:   ret

; Adds up the text behind the call in AH, and comes back behind its zero.
skip_text:      pop si
.next:          lodsb
                add ah, al
                test al, al
                jz .done
                jmp .next
.done:          jmp si

; Out: AX = the word behind the call, plus 1.
skip_by_ret:    pop si
                lodsw
                call leaf
                push si
                ret

; Out: AX = the word behind the call.
skip_in_place:  push bp
                mov bp, sp
                mov si, [bp + 2]
                lodsw
                mov [bp + 2], si
                pop bp
                ret

; Out: AL = the byte behind the INT.
skip_by_iret:   push bp
                mov bp, sp
                mov si, [bp + 2]
                lodsb
                mov [bp + 2], si
                pop bp
                iret

; Reserves as many bytes of stack as the word behind the call says.
grow_inline:    pop si
                lodsw
                sub sp, ax
                jmp si

; In: BX = the offset of an address in the table behind the call, to go on at.
dispatch:       pop si
                jmp [si + bx]
