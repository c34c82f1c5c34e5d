; The colours of a VGA's pixel values. Older cards cannot be read back.

ATTRIBUTE_INDEX         equ 3C0h
ATTRIBUTE_MODE          equ 10h
SELECTS_BITS_4_AND_5    equ 80h
PLANE_ENABLE            equ 12h
COLOUR_SELECT           equ 14h
KEEP_DISPLAY            equ 20h         ; must be off to reach the 16 palette registers
DAC_MASK                equ 3C6h
DAC_READ_INDEX          equ 3C7h
DAC_WRITE_INDEX         equ 3C8h
DAC_DATA                equ 3C9h
LEVEL_BITS              equ 3Fh

; The highest pixel value of each layout.
highest_values: db 3, 1, 1, 15, 1, 255, 255

; In: BP Geometry, DI room. Out: DI past the count and the colours. Changes AX, BX, CX, DX, SI.
store_palette:
        xor ax, ax
        cmp byte [adapter], ADAPTER_VGA
        je .vga
        stosw
        ret
.vga:   mov al, [bp + Geometry.layout]
        mov bx, highest_values - LAYOUT_CGA_2
        xlatb
        inc ax
        stosw
        xchg si, ax
        mov dx, DAC_WRITE_INDEX         ; the foreground may be in the middle of a fade
        in al, dx
        push_all ax, dx
        xor bx, bx
.value: mov al, bl
        cmp byte [bp + Geometry.layout], LAYOUT_PACKED
        jae .entry
        call dac_entry_of
.entry: call store_dac_entry
        inc bx
        cmp bx, si
        jb .value
        pop_all ax, dx
        out dx, al
        ret

; In: BL pixel value of up to four bits. Out: AL its DAC entry. Changes AH, CX, DX.
dac_entry_of:
        mov al, PLANE_ENABLE | KEEP_DISPLAY
        call read_attribute
        and al, bl
        call read_attribute
        and al, LEVEL_BITS
        mov ch, al
        mov al, COLOUR_SELECT | KEEP_DISPLAY
        call read_attribute
        mov cl, 4
        shl al, cl
        mov cl, al
        mov al, ATTRIBUTE_MODE | KEEP_DISPLAY
        call read_attribute
        test al, SELECTS_BITS_4_AND_5
        xchg ax, cx
        jnz .four_bits
        and al, ~LEVEL_BITS
        jmp .done
.four_bits:
        and ah, 0Fh
.done:  or al, ah
        ret

; In: AL DAC entry, DI room. Out: DI past its red, green and blue. Changes AX, CX, DX.
store_dac_entry:
        mov ah, al
        mov dx, DAC_MASK
        cli
        in al, dx
        cmp al, 1                       ; QEMU's VGA has no mask and reads 0, which becomes FFh
        sbb cl, cl
        or al, cl
        and al, ah
        mov dl, DAC_READ_INDEX & 0FFh
        out dx, al
        mov dl, DAC_DATA & 0FFh
        mov cx, 3
.level: in al, dx
        and al, LEVEL_BITS
        stosb
        loop .level
        sti
        ret

; In: AL index. Out: AL value. Changes AH, DX.
read_attribute:
        mov ah, al
        cli
        call .expect_index
        in al, dx
        xchg al, ah
        out dx, al
        inc dx
        in al, dx
        call .expect_index
        xchg al, ah
        out dx, al
        call .expect_index
        sti
        mov al, ah
        ret
.expect_index:
        push ax
        call crtc_port
        add dx, CRTC_TO_STATUS
        in al, dx
        mov dx, ATTRIBUTE_INDEX
        pop ax
        ret
