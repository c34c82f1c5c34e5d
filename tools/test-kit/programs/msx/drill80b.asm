; DRILL80B.ROM: the build after an edit.

REBUILT:        equ 1
        include "drill.inc"
