# Telling whether a routine has returned, when its return address is not simply on the stack.
#
# The judges see one instruction of the routine at a time. Their verdict is empty while it goes on,
# `returned`, `left` if control has gone elsewhere for good, or another key of STEP_NOTES.

variable STEP_NOTES {
	left "A routine did not return to its caller: control came here instead, as after a jump table, an error exit or a longjmp."
	unclear "It cannot be told whether this jump was the routine's return. If it was not, use step_out again."
	missed "A routine did not return to its caller, which showed only here, a little after it had gone elsewhere."
	overdue "The routine took its return address off the stack and has not gone back to it, so the step was ended here."
	overwritten "The routine moved to another stack and its return address was overwritten, so the step was ended here."
}

# The most inline data that a return may skip.
variable INLINE_REACH 0x400
# How many of its own instructions a routine may run while each is looked at.
variable MOST_LOOKS 20000
# How far apart two pieces of code may be, and still count as belonging together.
variable NEARBY 0x100

proc instruction_kind {opcode old_pc moved} {
	set second 0
	if {$opcode == 0xDD || $opcode == 0xFD} {
		set opcode [byte [expr {$old_pc + 1}]]
	} elseif {$opcode == 0xED} {
		set second [byte [expr {$old_pc + 1}]]
	}
	if {$moved == 0xFFFE} {
		if {$opcode == 0xCD || ($opcode & 0xC7) in {196 199}} { return call }
		if {($opcode & 0xCF) == 0xC5} { return push }
	} elseif {$moved == 2} {
		if {$opcode == 0xC9 || ($opcode & 0xC7) == 0xC0 || ($second & 0xC7) == 0x45} { return return }
		if {($opcode & 0xCF) == 0xC1} { return pop }
	}
	expr {$opcode == 0xE9 ? "indirect"
		: $opcode == 0xE3 ? "exchange"
		: $opcode == 0xC3 || $opcode == 0x18 ? "jump"
		: ($opcode & 0xC7) == 0xC2 || ($opcode & 0xE7) == 0x20 ? "branch"
		: $opcode == 0x31 || $opcode == 0xF9 || $second == 0x7B ? "load_sp"
		: $opcode == 0x22 || ($second & 0xCF) == 0x43 ? "store_word"
		: $opcode >= 0x70 && $opcode <= 0x75 ? "store_byte"
		: "other"}
}

# BC, DE, HL, their alternates, IX and IY.
proc address_registers {} {
	binary scan [debug read_block "CPU regs" 0 20] x2Su3x2Su5 main others
	list {*}$main {*}$others
}

# The register that a POP or an EX (SP) at `address` has just loaded.
proc loaded_from_stack {address} {
	set opcode [byte $address]
	pair [expr {$opcode == 0xDD ? 16 : $opcode == 0xFD ? 18 : ($opcode >> 3 & 6) + 2 & 7}]
}

proc past_jump {address} {
	expr {[byte $address] == 0xC3 ? [word [expr {$address + 1}]] : $address}
}

# The routine that a CALL or RST just before `address` leads to, or -1. FFh is taken for filling.
proc callee_before {address} {
	set opcode [byte [expr {$address - 3}]]
	if {$opcode == 0xCD || ($opcode & 0xC7) == 0xC4} { return [word [expr {$address - 2}]] }
	set opcode [byte [expr {$address - 1}]]
	expr {($opcode & 0xC7) == 0xC7 && $opcode != 0xFF ? $opcode & 0x38 : -1}
}

# Whether `address` is a return address or lies in inline data behind it, which cannot reach into the routine.
proc is_behind {address back entry} {
	variable INLINE_REACH
	set skipped [expr {$address - $back & 0xFFFF}]
	expr {$skipped == 0 || $skipped < [lesser $INLINE_REACH [expr {$entry - $back & 0xFFFF}]]}
}

proc code_before {address length} {
	set length [lesser $length $address]
	debug read_block memory [expr {$address - $length}] $length
}

# ADD rr,SP and LD SP,rr make room for variables, or give it back.
proc follows_stack_arithmetic {pc} {
	regexp {\x39[\xDD\xFD]?\xF9$} [code_before $pc 3]
}

# Whether the code that led to `pc` kept a value of SP from `low` to `high`, other than the present one.
proc has_saved_sp {pc sp low high} {
	variable NEARBY
	set saved [lmap {- operand} [regexp -all -inline {(?:\xED\x73|\x39\x22)(..)} [code_before $pc $NEARBY]] {
		binary scan $operand su address
		word $address
	}]
	if {[regexp {\x21\0\0[\xDD\xFD]?\x39} [code_before $pc 16]]} { lappend saved {*}[address_registers] }
	foreach value $saved {
		if {$value != $sp && [is_within $value $low $high]} { return 1 }
	}
	return 0
}

proc judge_known {kind old_pc pc sp} {
	variable frame
	variable MOST_LOOKS
	variable NEARBY
	dict with frame {}
	if {$pc == $back} { return returned }
	if {[word $place] == $back && ($sp == $place || (!$taken && [is_within $sp $low $place]))} { return [stack_frame $place] }
	switch $kind {
		push - exchange {
			# An index register is saved by every compiled function, whatever it happens to hold.
			set skips [expr {[byte $old_pc] ni {221 253} && [is_behind [word $sp] $back $entry] && $back ni [address_registers]}]
			if {[word $sp] == $back || $skips} { return [stack_frame $sp] }
		}
		store_word { if {[is_behind [word [word [expr {$pc - 2}]]] $back $entry]} { dict set frame kept 1 } }
		load_sp { if {![follows_stack_arithmetic $pc]} { dict set frame reloaded 1 } }
		store_byte { if {$back in [address_registers]} { dict set frame kept 1 } }
		return - indirect {
			# A longjmp may well land a little behind the call.
			if {[is_behind $pc $back $entry]} { return [expr {$taken && !$reloaded ? "returned" : "left"}] }
			if {$kind eq "return" && [is_above $sp $top]} { return left }
			if {!$kept && ($back ni [address_registers] || [is_in_table $pc $back])} { return left }
		}
		jump - branch {
			if {[is_in_caller $pc $back $entry] && ![is_in_caller $old_pc $back $entry]} { return left }
			set loops [is_within $pc [expr {$old_pc - $NEARBY}] $old_pc]
			if {$kind eq "jump" && !$kept && !($loops && !$taken) && ![holds_return_address $sp $back $entry]} { return left }
		}
	}
	dict incr frame looks
	expr {$looks >= $MOST_LOOKS ? "overdue" : ""}
}

proc holds_return_address {sp back entry} {
	foreach value [list [word $sp] {*}[address_registers]] {
		if {[is_behind $value $back $entry]} { return 1 }
	}
	return 0
}

proc is_in_table {address table} {
	variable NEARBY
	binary scan [debug read_block memory $table [lesser $NEARBY [expr {0x10000 - $table}]]] su* targets
	expr {$address in $targets}
}

# Whether `address` is near the call, on the caller's side.
proc is_in_caller {address back entry} {
	variable NEARBY
	set distance [expr {abs($address - $back)}]
	expr {$distance < $NEARBY && ($entry < $back ? $address >= $back - 3 : $distance < $entry - $address)}
}

# For a step_out from the middle of a routine. `place` is the lowest that its return address can have,
# `held` is what the registers had at first, and `popped` what it has since taken from the stack above `top`.
proc unknown_frame {} {
	variable NEARBY
	for {set place [sp]} {$place < [sp] + $NEARBY && [callee_before [word $place]] < 0} {incr place} {}
	set just_pushed [expr {([byte [expr {[pc] - 1}]] & 0xCF) == 0xC5 && [byte [pc]] == 0xC9 && [callee_before [word [sp]]] < 0}]
	dict create mode loose place $place top [expr {[sp] + 2 * $just_pushed & 0xFFFF}] \
		looks 0 popped {} held [address_registers] saved_sp 0 reloaded 0
}

proc judge_unknown {kind old_pc pc sp} {
	variable frame
	dict incr frame looks
	if {$kind eq "other" || $kind eq "branch"} return
	dict with frame {}
	switch $kind {
		pop - exchange {
			set slot [expr {$kind eq "pop" ? $sp - 2 & 0xFFFF : $sp}]
			if {[is_above $top $slot]} return
			set value [loaded_from_stack $old_pc]
			set entry [callee_before $value]
			if {$entry >= 0 && [runs_straight [past_jump $entry] $old_pc]} {
				set frame [dict create back $value entry [past_jump $entry] kept 0 looks 0]
				stack_frame $slot
				set frame [dict replace $frame mode loose taken 1]
			} elseif {[byte $old_pc] != 0xF1} {
				dict lappend frame popped $value
			}
		}
		store_word { if {[word $old_pc] == 0x73ED} { dict set frame saved_sp 1 } }
		load_sp {
			# LD SP,IX ends a compiled function.
			if {[follows_stack_arithmetic $pc] || [byte $old_pc] == 0xDD} return
			set frame [dict replace $frame top $sp reloaded [expr {!$saved_sp}]]
		}
		jump { if {$reloaded && [byte $old_pc] == 0xC3} { return left } }
		return - indirect { return [judge_transfer $kind $old_pc $pc $sp] }
	}
	return
}

# A return, or a jump by way of a register or the stack: to a case, to a function pointer, or back to the caller.
proc judge_transfer {kind old_pc pc sp} {
	variable frame
	dict with frame {}
	if {$kind eq "return" && [is_above $sp $top]} { return returned }
	if {$reloaded} { return left }
	set restacked [expr {[callee_before [word $sp]] >= 0}]
	set callee [callee_before $pc]
	if {$callee >= 0 && ($pc in $popped || $pc in $held)} {
		# One byte in 32 looks like an RST, also the one before a function that is reached by a pointer.
		return [expr {$callee < 0x38 && $restacked && $pc ni $popped ? "unclear" : "returned"}]
	}
	if {$restacked && [word $sp] in $popped} return
	foreach back $popped {
		set entry [callee_before $back]
		if {$entry >= 0 && [is_behind $pc $back $entry]} { return returned }
	}
	if {[skips_inline_data $old_pc $pc $sp]} { return returned }
	expr {[byte [expr {$pc - 3}]] == 0xCD || ($pc in $popped && !$restacked) ? "unclear" : ""}
}

# Whether `address` is in the routine at `entry`, as no RET or jump through a register lies between them.
proc runs_straight {entry address} {
	variable NEARBY
	expr {$entry <= $address && $address - $entry < $NEARBY && ![regexp {[\xC9\xE9]} [code_before $address [expr {$address - $entry}]]]}
}

# Whether `pc` is a little behind a call of this routine, which begins by taking its return address.
proc skips_inline_data {old_pc pc sp} {
	variable NEARBY
	for {set back $pc} {$back > $pc - $NEARBY} {incr back -1} {
		set callee [callee_before $back]
		if {$callee < 0 || $callee == [callee_before [word $sp]]} continue
		set entry [past_jump $callee]
		set first [byte [expr {$entry + ([byte $entry] in {221 253})}]]
		if {$first in {193 209 225 227} && [runs_straight $entry $old_pc] && [is_behind $pc [expr {$back & 0xFFFF}] $entry]} { return 1 }
	}
	return 0
}
