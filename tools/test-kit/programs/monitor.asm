; MONITOR.COM: runs an invalid opcode and a division by zero in virtual 8086 mode, as Windows does to call
; its kernel. The IDT's handler counts each in BX and skips it. The real-mode vectors stay the BIOS's.

        cpu 386
        %include "dos.inc"
        org COM_ORIGIN

CODE_SELECTOR   equ 8
DATA_SELECTOR   equ 16
TASK_SELECTOR   equ 24
KERNEL_STACK    equ 0F000h
USER_STACK      equ 0E000h
V86_FLAGS       equ 23002h              ; with I/O privilege, and interrupts off
PLAIN_FLAGS     equ 2
INTERRUPT_GATE  equ 8E00h
FAULT_LENGTH    equ 2

start:          cli
                mov ebp, cs
                movzx ebp, bp
                imul eax, ebp, 16
                add [gdt_pointer + 2], eax
                add [idt_pointer + 2], eax
                or [gdt + CODE_SELECTOR + 2], eax
                or [gdt + DATA_SELECTOR + 2], eax
                add eax, task
                or [gdt + TASK_SELECTOR + 2], eax
                lgdt [gdt_pointer]
                lidt [idt_pointer]
                mov eax, cr0
                or al, 1
                mov cr0, eax
                jmp CODE_SELECTOR:kernel

kernel:         mov ax, DATA_SELECTOR
                mov ss, ax
                mov esp, KERNEL_STACK
                mov ax, TASK_SELECTOR
                ltr ax
                push dword PLAIN_FLAGS
                popfd
                times 5 push ebp        ; GS, FS, DS, ES and SS
                push dword USER_STACK
                push dword V86_FLAGS
                push ebp
                push dword faults_site
                xor bx, bx
                iretd

faults_site:    call faults
done:           jmp done

faults:         arpl ax, ax
                xor cx, cx
                div cx
                ret

; Out: BX + 1.
on_fault:       inc bx
                add word [esp], FAULT_LENGTH
                iretd

gdt:            dq 0
                dq 00009A000000FFFFh    ; 16-bit code
                dq 000092000000FFFFh    ; data
                dq 0000890000000067h    ; the task
gdt_pointer:    dw $ - gdt - 1
                dd gdt

idt:            dw on_fault, CODE_SELECTOR, INTERRUPT_GATE, 0
                times 5 dq 0
                dw on_fault, CODE_SELECTOR, INTERRUPT_GATE, 0
idt_pointer:    dw $ - idt - 1
                dd idt

task:           dd 0, KERNEL_STACK, DATA_SELECTOR
                times 92 db 0
