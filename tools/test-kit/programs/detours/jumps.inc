; Routines that do not come back to their callers. All may change AX, BX, CX and DX.

long_jumps:     call catcher
                call outer_catcher
                mov [saved_sp], sp
abort_site:     call deep_abort
                hlt
abort_resume:   nop
skipping_site:  call skipping
skipping_resume:
                nop
dropped_site:   call drop_and_jump
                hlt
dropped_resume: ret

; Its callee's longjmp passes three activations and a callback.
catcher:        call set_jump
caught:         test ax, ax
                jnz catcher_end
                mov dx, 2
thrown_site:    call dive
catcher_end:    ret

; The same, seen from a routine that none of it concerns.
outer_catcher:  call catcher
                ret

; In: DX = how often to call itself first.
dive:           dec dx
                js .bottom
                call dive
                ret
.bottom:        call [callback]
                ret

; Out: AX = 0.
set_jump:       mov bx, sp
                mov [saved_sp], sp
                mov bx, [bx]
                mov [saved_ip], bx
                xor ax, ax
                ret

; Has `set_jump` return again, with AX = 1.
long_jump:      mov sp, [saved_sp]
                mov bx, sp
                mov ax, [saved_ip]
                mov [bx], ax
                mov ax, 1
                ret

deep_abort:     call abort
                ret
abort:          mov sp, [saved_sp]
                jmp abort_resume

; Its callee returns for it.
skipping:       call return_twice
                hlt
return_twice:   pop ax
                ret

drop_and_jump:  pop ax
                jmp dropped_resume

callback:       dw long_jump
saved_sp:       dw 0
saved_ip:       dw 0
