; NOMASK: shows a white pixel in mode 13h on a VGA whose pixel mask reads 0, as QEMU's does, until a key comes.

%include "../../../guest/guest.inc"

MODE_256_COLOURS        equ 13h
SET_PIXEL               equ 0Ch
WHITE                   equ 15
DAC_MASK                equ 3C6h

        service VIDEO, SET_MODE, MODE_256_COLOURS
        xor bx, bx
        xor cx, cx
        xor dx, dx
        service VIDEO, SET_PIXEL, WHITE
        mov dx, DAC_MASK
        mov al, 0
        out dx, al
        service KEYBOARD, READ_KEY
        service VIDEO, SET_MODE, TEXT_MODE
        service DOS, EXIT
