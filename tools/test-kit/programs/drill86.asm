; DRILL86.COM: the first build.

REBUILT         equ 0
        %include "drill.inc"
