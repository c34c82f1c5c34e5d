; Overlay managers, which load nothing. All routines may change AX, BX, CX, DX and SI.

overlays:       mov dx, 1
overlay_site:   overlay_call overlaid
overlay_resume: mov dx, 0
relay_site:     int RELAY_INTERRUPT
                db 1
                dw overlaid
relay_resume:   ret

; In: DX = how often to call itself through the manager.
overlaid:       dec dx
                js overlay_bottom
nested_site:    overlay_call overlaid
nested_resume:  retf
overlay_bottom: call leaf
                retf

; As Microsoft's: it keeps the return address in a table, and has the routine return to `unwind`.
unwind:         mov ax, [open_calls]
                dec ax
                mov [open_calls], ax
                mov bx, ax
                shl bx, 1
                shl bx, 1
                add bx, ax
                add bx, return_table
                push word [bx]
                push word [bx + 2]
                call leaf
                retf

manager:        pop si
                pop cx
                popf
                mov bx, [open_calls]
                inc word [open_calls]
                mov al, OVERLAY_RECORD
                mul bl
                xchg bx, ax
                lodsb
                lodsw
                mov [return_table + bx], cx
                mov [return_table + bx + 2], si
                push cs
                mov bx, unwind
                push bx
                push cs
                push ax
                retf

open_calls:     dw 0
return_table:   times 4 * OVERLAY_RECORD db 0

; Calls a routine through its stub twice. The first call loads it.
stubs:          mov ax, cs
                add ax, (stub_segment - $$ + COM_ORIGIN) / 16
                mov [stub_call + 3], ax
                mov [evicted_return + 2], ax
                mov cx, 2
stub_call:      call 0:stub - stub_segment
stub_return:    loop stub_call
                ret

; Has its caller thrown out: as Borland's manager does, it points the return address at the start of the stubs.
evicting:       mov bx, sp
                mov ax, [bx]
                mov [stub_segment + 2], ax
                mov word [bx], 0
                mov ax, [evicted_return + 2]
                mov [bx + 2], ax
evicted:        retf

; As Borland's: it turns a stub into a jump and has that run, or goes on with a return that was trapped.
stub_manager:   push bp
                mov bp, sp
                sub word [bp + 2], 2
                jz .trapped
                mov ax, [stub + 2]
                mov byte [stub], JMP_FAR
                mov [stub + 1], ax
                mov [stub + 3], cs
                pop bp
                iret
.trapped:       mov ax, [stub_segment + 2]
                mov [bp + 2], ax
                mov [bp + 4], cs
                pop bp
                iret

evicted_return: dw 0, 0

                align 16
stub_segment:   int OVERLAY_INTERRUPT
                times 1Eh db 0
stub:           int OVERLAY_INTERRUPT
                dw evicting
                db 0
