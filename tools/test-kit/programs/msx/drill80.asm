; DRILL80.ROM: the first build.

REBUILT:        equ 0
        include "drill.inc"
