# Loading states and stepping back. Both replace the machine, and its timers and watchpoints go with it.

# Runs `script`, and carries them over: ours, and those that were set from outside.
proc travel {script} {
	variable timers
	variable stepping
	set here [namespace current]
	if {$stepping ne ""} end_motion
	give_back_psg
	set now [machine_info time]
	set machine [machine]
	set watchpoints [debug list_watchpoints]
	set others_timers [others_timers]
	try {
		uplevel 1 $script
	} finally {
		if {[machine] ne $machine} {
			if {[debug list_watchpoints] eq ""} {
				foreach {- type range condition command} $watchpoints {
					if {![string match ${here}::* $command]} { debug set_watchpoint $type $range $condition $command }
				}
			}
			foreach {wait command} $others_timers { after time $wait $command }
			dict for {name timer} $timers {
				lassign $timer due command
				# A hold ends when it was going to. Other timers keep the time that they had left.
				set_timer $name [expr {$name eq "input" ? $due : $due - $now + [machine_info time]}] $command
			}
			# Keys that were down back then would otherwise stay down.
			for {set row 0} {$row < 11} {incr row} { keymatrixup $row 255 }
			machine_replaced
		}
	}
}

# Pairs of seconds left and command.
proc others_timers {} {
	set found {}
	foreach entry [split [regsub -all -line {^after#\d+: } [after info] \x01] \x01] {
		if {[regexp {^time (\S+) (.*)\n$} $entry - wait command] && ![string match [namespace current]::* $command]} {
			lappend found $wait $command
		}
	}
	return $found
}

proc machine_replaced {} {
	rearm_watchpoints
	apply_input
	wake
	suspect_halt
}

proc follow_machines {} {
	variable switch_event [after machine_switch [namespace current]::machine_switched]
}

proc machine_switched {} {
	follow_machines
	if {[machine] ne ""} rearm_watchpoints
}

proc save_state {path} {
	give_back_psg
	store_machine [machine] $path
}

proc load_state {path} {
	variable stop
	travel {
		set loaded [restore_machine $path]
		delete_machine [machine]
		activate_machine $loaded
		forget_input
		set stop [expr {[debug breaked] ? "reason load" : ""}]
		catch {reverse start}
	}
}

# Returns 0 where the recording begins.
proc step_backwards {} {
	variable stop
	set LONGEST_INSTRUCTION 100
	end_motion
	set history [reverse status]
	if {[dict get $history status] eq "disabled"} { return 0 }
	set recorded [expr {[dict get $history current] - [dict get $history begin]}]
	if {$recorded * [machine_info [get_active_cpu]_freq] < $LONGEST_INSTRUCTION} { return 0 }
	travel {
		step_back
		# Otherwise running on would replay the writes of the undone future.
		reverse truncatereplay
		set stop {reason back}
	}
	rewind_input
	return 1
}
