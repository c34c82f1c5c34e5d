# Runs that end by themselves: frames and running to an address. Steps are in steps.tcl.

variable progress 0
variable motion_points {}
variable stepping ""
variable last_frame_stop {-1 -1}

proc end_motion {} {
	variable stepping ""
	watch_for {}
	cancel_timer frames
	cancel_timer patience
	relax motion
}

proc watch_for {names} {
	variable motion_points
	disarm $motion_points
	set motion_points $names
}

proc begin_motion {fast} {
	variable progress 0
	resume
	if {$fast} { hurry motion }
}

proc run_on {} {
	begin_motion 0
}

proc run_to {address condition} {
	set here [namespace current]
	begin_motion 0
	watch_for [list [debug set_bp $address {} [list ${here}::arrived $condition]] \
		[debug set_bp [expr {($address - 1) & 0xFFFF}] {} ${here}::check_halt]]
}

proc arrived {condition} {
	variable dozing
	if {[pc] != $dozing && [expr $condition]} { halt_for until }
}

# A stop comes up to an instruction late. Counting from when it was due keeps that from adding up.
proc frame_origin {} {
	variable last_frame_stop
	lassign $last_frame_stop stopped_at due
	expr {[machine_info time] == $stopped_at ? $due : [machine_info time]}
}

proc run_frames {count fast} {
	begin_motion $fast
	count_frames frames $count frame_passed [frame_origin]
}

proc frame_passed {left due} {
	variable progress
	incr progress
	if {$left > 0} return
	variable last_frame_stop [list [machine_info time] $due]
	halt_for frames
}
