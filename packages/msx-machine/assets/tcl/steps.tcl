# step, step_over and step_out.
#
# A step keeps the calls and interrupts that have yet to return, and watching.tcl watches the
# innermost, `frame`, in one of three modes:
#
#   stacked  Its return address is on the stack at `place`. Only SP and reads of `place` are watched.
#   aside    The routine has saved SP and works on another stack. The wait is for SP to come back.
#   loose    The return address is off the stack, or unknown. returns.tcl judges every instruction.
#
# A frame also has `back`, its return address; `entry`, where the routine starts; and `low` and `top`,
# the bounds that SP has kept to. Its flags tell what the routine has done: `taken` its return address
# from the stack, `kept` it in memory, `reloaded` SP.

# How much the stack may grow between two looks at it.
variable STACK_GROWTH 64

# `kind` is step, step_over or step_out.
proc run_steps {kind count fast} {
	begin_motion $fast
	variable stepping $kind
	variable steps_wanted $count
	variable dozing
	variable waiting_in_halt [expr {$dozing == [pc]}]
	variable watching ""
	start_step
	watch_frame
}

proc start_step {} {
	variable stepping
	variable done [expr {$stepping eq "step_out"}]
	variable frame {}
	variable outer_frames {}
	variable unusual_end ""
	variable afar 0
	cancel_timer patience
	remember
	if {!$done} return
	if {[callee_before [word [sp]]] == [pc]} { push_frame [sp] [pc] } else { set frame [unknown_frame] }
}

proc remember {} {
	binary scan [debug read_block "CPU regs" 20 8] SuSucucucucu pc sp - refresh - flip_flops
	variable before [list $pc $sp [debug read memory $pc] [expr {$flip_flops & 1}] $refresh]
}

proc push_frame {place entry} {
	variable frame
	variable outer_frames
	lappend outer_frames $frame
	set frame [dict create back [word $place] entry [past_jump $entry] kept 0 looks 0]
	stack_frame $place
}

proc stack_frame {place} {
	variable frame
	variable STACK_GROWTH
	set frame [dict replace $frame mode stacked place $place top $place low [expr {$place - $STACK_GROWTH & 0xFFFF}] \
		taken 0 reloaded 0]
	return
}

proc pop_frame {} {
	variable frame
	variable outer_frames
	set frame [lindex $outer_frames end]
	set outer_frames [lrange $outer_frames 0 end-1]
}

# Whether a stack address is nearer to the bottom of the stack than another. SP may start at 0.
proc is_above {address other} {
	expr {($address - $other - 1 & 0xFFFF) < 0x8000}
}

proc is_within {address first last} {
	expr {($address - $first & 0xFFFF) <= ($last - $first & 0xFFFF)}
}

proc observe {} {
	variable stepping
	variable before
	variable frame
	variable done
	variable waiting_in_halt
	if {$stepping eq ""} return
	lassign $before old_pc old_sp opcode were_enabled old_refresh
	remember
	lassign $before pc sp - enabled refresh

	# An interrupt that is due is taken before anyone gets to look.
	set interrupted [expr {$were_enabled && !$enabled && !($opcode == 0xF3 && $pc == ($old_pc + 1 & 0xFFFF))}]
	if {$interrupted} {
		set interrupt [list $sp $pc]
		set pc [word $sp]
		set sp [expr {$sp + 2 & 0xFFFF}]
	}
	# Taking an interrupt counts once in R.
	set only_interrupted [expr {$interrupted && $old_refresh >= 0 && ($refresh - $old_refresh & 0x7F) <= 1}]
	if {$pc != $old_pc || !($waiting_in_halt || $only_interrupted)} {
		account $opcode $old_pc $old_sp $pc $sp
		set waiting_in_halt [expr {$opcode == 0x76}]
	}
	if {$interrupted} {
		set waiting_in_halt 0
		push_frame {*}$interrupt
	} elseif {$waiting_in_halt} {
		doze $pc
	}
	if {$stepping ne "" && $done && $frame eq "" && !$waiting_in_halt} finish_step
	if {$stepping ne ""} watch_frame
}

proc account {opcode old_pc old_sp pc sp} {
	variable stepping
	variable frame
	variable done
	set moved [expr {$sp - $old_sp & 0xFFFF}]
	if {$frame eq "" && !$done} {
		set repeats [expr {$opcode == 0xED && ([byte [expr {$old_pc + 1}]] & 0xF4) == 0xB0 && $pc == $old_pc}]
		set done [expr {$stepping eq "step" || !$repeats}]
		if {$stepping eq "step"} return
	}
	set kind [instruction_kind $opcode $old_pc $moved]
	if {$kind eq "call"} { return [push_frame $sp $pc] }
	if {$frame eq ""} return
	if {[dict get $frame mode] ne "loose" && ![comes_loose $kind $old_pc $pc $sp]} return
	set judge [expr {[dict exists $frame back] ? "judge_known" : "judge_unknown"}]
	switch [set verdict [$judge $kind $old_pc $pc $sp]] {
		"" {}
		returned pop_frame
		left { unwind $sp }
		default { end_early $verdict }
	}
	if {$frame ne "" && [dict get $frame mode] eq "loose" && [is_above $sp [dict get $frame top]]} { dict set frame top $sp }
}

# For a frame that was not being followed closely, after SP left its bounds or its place was read.
proc comes_loose {kind old_pc pc sp} {
	variable frame
	variable STACK_GROWTH
	dict with frame {}
	if {$old_pc >= 0 && ![is_above $sp [expr {$place + 2}]]} {
		if {![is_above $sp $place] && !($kind eq "exchange" && $sp == $place)} { return 0 }
		dict set frame taken 1
	} elseif {[is_within $sp [expr {$low - 4}] $place] || (![is_above $sp $place] && [follows_stack_arithmetic $pc])} {
		dict set frame mode stacked
		if {![is_above $sp [expr {$low + $STACK_GROWTH}]]} { dict set frame low [expr {$sp - $STACK_GROWTH & 0xFFFF}] }
		return 0
	} elseif {[goes_aside [expr {$old_pc < 0 ? $pc : $old_pc}] $sp]} {
		return 0
	}
	dict set frame mode loose
	return 1
}

proc goes_aside {pc sp} {
	variable frame
	if {![has_saved_sp $pc $sp [dict get $frame low] [dict get $frame place]]} { return 0 }
	set frame [dict replace $frame mode aside other_stack $sp]
	return 1
}

# The innermost routine has gone elsewhere. So has each routine around it whose stack is given up.
proc unwind {sp} {
	variable frame
	pop_frame
	while {$frame ne "" && [is_above $sp [dict get $frame top]] && [is_above $sp [dict get $frame place]]} pop_frame
	if {$frame eq ""} { variable unusual_end left }
}

proc finish_step {} {
	variable progress
	variable steps_wanted
	variable unusual_end
	incr progress
	if {$unusual_end ne ""} {
		end_early $unusual_end
	} elseif {$progress < $steps_wanted} {
		start_step
	} else {
		halt_for step
	}
}

proc end_early {cause} {
	variable stop
	variable STEP_NOTES
	end_motion
	dict set stop note [dict get $STEP_NOTES $cause]
	halt_for step
}

# What a step asks openMSX to tell it about the innermost frame.
#
# A test of SP at every instruction slows openMSX to a few times real time, and a look at every instruction
# to less than real time. So a long step goes on from afar, with only watchpoints on the stack. They miss
# nothing of a return, but show a routine that goes elsewhere only when the stack is next used.

# The emulated seconds after which a step goes on from afar.
variable PATIENCE 1
# How far above a frame the stack of its callers is watched.
variable CALLERS_REACH 0x400

# A condition for openMSX to test at every instruction, so it calls no procedure.
proc sp_within {first last} {
	format {(([debug read {CPU regs} 22] << 8 | [debug read {CPU regs} 23]) - %d & 65535) <= %d} $first [expr {$last - $first & 0xFFFF}]
}

proc watch_frame {} {
	variable frame
	variable watching
	variable MOST_LOOKS
	if {$frame eq ""} { return [look_closely] }
	if {[dict get $frame mode] ne "loose"} {
		set points [return_address_points]
	} elseif {![dict exists $frame back] && [dict get $frame looks] >= $MOST_LOOKS} {
		dict set frame looks 0
		set points [callers_points [dict get $frame top]]
	} else {
		return [look_closely]
	}
	set watching frame
	# The idle breakpoint keeps the CPU in the loop that would notice a new condition.
	watch_for [lappend points [debug set_bp 0 0]]
}

proc return_address_points {} {
	variable frame
	variable afar
	variable timers
	variable PATIENCE
	variable CALLERS_REACH
	set here [namespace current]
	dict with frame {}
	if {!$afar && ![dict exists $timers patience]} { set_timer patience [expr {[machine_info time] + $PATIENCE}] lose_patience }
	set points [debug set_watchpoint read_mem $place {} ${here}::frame_read]
	set last [lesser [expr {$place + $CALLERS_REACH}] 0xFFFF]
	if {$mode eq "aside"} {
		lappend points [debug set_watchpoint write_mem $place {} [list ${here}::end_early overwritten]]
		if {[is_within $other_stack $place [expr {$last + $CALLERS_REACH}]]} { set last $place }
		if {!$afar} { lappend points [debug set_condition [sp_within $low $last] ${here}::stack_moved] }
	} elseif {$afar} {
		# How deep the stack goes is not seen from afar.
		dict set frame low [expr {$place - $CALLERS_REACH & 0xFFFF}]
		lappend points {*}[callers_points [expr {$place + 2}]] \
			[debug set_watchpoint write_mem [list $place $last] [sp_within $place $last] ${here}::callers_stack_written]
	} else {
		lappend points [debug set_condition "!([sp_within $low $place])" ${here}::stack_moved]
	}
	return $points
}

# Watches for a pop or a return from `first` or above.
proc callers_points {first} {
	variable CALLERS_REACH
	if {$first > 0xFFFF} return
	set last [lesser [expr {$first + $CALLERS_REACH}] 0xFFFF]
	debug set_watchpoint read_mem [list $first $last] [sp_within [expr {$first + 1}] [expr {$last + 2}]] [namespace current]::frame_read
}

proc lose_patience {due} {
	variable afar 1
	variable watching
	variable frame
	if {$watching eq "frame" && [dict get $frame mode] ne "loose"} watch_frame
}

proc look_closely {} {
	variable watching
	if {$watching eq "instructions"} return
	set watching instructions
	watch_for [debug set_condition {} [namespace current]::observe]
}

proc frame_read {} {
	variable before
	remember
	# This instruction is under way, whatever R says. PC has passed any prefix, and a pop has moved SP.
	lset before 4 -1
	if {[sp] == ($::wp_last_address + 2 & 0xFFFF)} { lset before 1 $::wp_last_address }
	if {([lindex $before 2] & 0xC7) == 0x45} { lset before 2 0xC9 }
	look_closely
}

# The instruction that moved it went unseen, and counts as a NOP. An interrupt may have followed it.
proc stack_moved {} {
	set handler [expr {[register 26] == 2 ? [word [expr {[register 24] << 8 | 0xFF}]] : 0x38}]
	variable before [list -1 -1 0 [expr {[pc] == $handler}] -1]
	observe
}

proc callers_stack_written {} {
	if {[instruction_kind [byte [pc]] [pc] 0xFFFE] ni {call push}} return
	if {[goes_aside [pc] [sp]]} watch_frame else { end_early missed }
}
