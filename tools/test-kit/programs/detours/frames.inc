; Routines that move or switch the stack. All may change AX, BX, CX and DX.

frames:         push bp
                mov bp, sp
                mov ax, 8
grow_site:      call grow
grown:          mov ax, 6
                push cs
                call grow_far
                mov dx, 2
                call descend
                push ax
                push ax
                call drop_arguments
                mov bx, 1
                call switch
                mov bx, leaf
                call hand_on
                call bx
                call buffered
                mov sp, bp
                pop bp
                ret

leaf:           inc ax
                ret

shared_exit:    mov sp, bp
                pop bp
                ret

; Frees a buffer on the stack, and leaves through another routine's last lines.
buffered:       push bp
                mov bp, sp
                push ax
                mov [bp - 2], sp
                sub sp, 20h
                times 4 nop
                mov sp, [bp - 2]
                jmp shared_exit

; In: BX = a routine to run in its place.
hand_on:        jmp bx

; In: AX = bytes of stack to reserve. As __chkstk does in Microsoft C's small model.
grow:           pop cx
                mov bx, sp
                sub bx, ax
                mov sp, bx
                jmp cx

; The same, as in the medium model.
grow_far:       pop cx
                pop dx
                sub sp, ax
                push dx
                push cx
                retf

; In: DX = how often to call itself.
descend:        push bp
                mov bp, sp
                mov ax, 4
                call grow
                dec dx
                js .done
                call descend
.done:          mov sp, bp
                pop bp
                ret

; Takes two words off the caller's stack.
drop_arguments: pop cx
                add sp, 4
                call leaf
                jmp cx

; In: BX = 0 or 1. Its second case begins right behind a call.
switch:         shl bx, 1
                jmp [.cases + bx]
.cases:         dw .first, .second
.first:         call leaf
.second:        inc ax
                ret

stacks:         call borrow_stack
                mov dx, sp
                mov ax, LOW_STACK
                call change_stack
                mov ax, HIGH_STACK
                call change_stack
                mov ax, dx
                call change_stack
                call borrow_segment
                ret

; Works on a stack that lies higher than the caller's.
borrow_stack:   mov [caller_sp], sp
                mov sp, HIGH_STACK
                jmp .work
.work:          call leaf
                mov sp, [caller_sp]
                ret

; Works on a stack in another segment.
borrow_segment: mov bx, ss
                lea ax, [bx + 10h]
                mov ss, ax
                nop
                call leaf
                mov ss, bx
                nop
                ret

; In: AX = the stack pointer to come back with.
change_stack:   pop cx
                mov sp, ax
                jmp cx

caller_sp:      dw 0
