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
