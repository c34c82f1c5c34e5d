; The program of the numbered recordings.
; Calls a routine three times, prints a line, then counts in a loop
; until a key is pressed, and exits with code 7.
        cpu 8086
        org 100h
start:  mov ax, 1234h           ; 0100
        mov cx, 3               ; 0103
again:  call bump               ; 0106
        loop again              ; 0109
        mov dx, text            ; 010B
        mov ah, 9               ; 010E
        int 21h                 ; 0110
        nop                     ; 0112
spin:   inc word [count]        ; 0113
        mov ah, 1               ; 0117
        int 16h                 ; 0119
        jz spin                 ; 011B
        mov ah, 0               ; 011D
        int 16h                 ; 011F
        mov ax, 4C07h           ; 0121
        int 21h                 ; 0124
bump:   inc ax                  ; 0126
        ret                     ; 0127
count:  dw 0                    ; 0128
text:   db "PROBE", 13, 10, "$" ; 012A
