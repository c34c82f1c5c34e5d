# The keys and the joystick that a person works in the window. A control is a pair of row and mask, and the
# joystick's row is "joystick". A set of controls is a dictionary's keys.

# What is down under the person's hands, and what the machine has been given so far.
variable person_wanted {}
variable person_held {}
# The changes in between, as pairs of control and whether it goes down.
variable person_queue {}
variable LONGEST_QUEUE 200
# When each control last changed.
variable person_changed {}

# A control stays as it is for this many frames, or the program would miss a quick tap. The BIOS scans the
# keyboard every third frame.
variable KEY_DWELL 3.1
variable JOYSTICK_DWELL 2

# Returns 0 for a press behind so many others that it is dropped.
proc work_control {control down} {
	variable person_wanted
	variable person_queue
	variable LONGEST_QUEUE
	if {$down && [llength $person_queue] >= $LONGEST_QUEUE} { return 0 }
	cut_replay
	set person_wanted [with_control $person_wanted $control $down]
	lappend person_queue [list $control $down]
	serve_person
	return 1
}

proc with_control {controls control down} {
	expr {$down ? [dict replace $controls $control 1] : [dict remove $controls $control]}
}

proc serve_person {args} {
	variable person_queue
	variable person_held
	variable person_changed
	while {[llength $person_queue]} {
		lassign [lindex $person_queue 0] control down
		set left [dwell_left $control]
		if {$left > 0} { return [set_timer person [expr {[machine_info time] + $left}] serve_person] }
		set person_queue [lrange $person_queue 1 end]
		dict set person_changed $control [machine_info time]
		give_person [with_control $person_held $control $down]
	}
}

proc dwell_left {control} {
	variable person_changed
	variable KEY_DWELL
	variable JOYSTICK_DWELL
	variable INSTANT
	if {![dict exists $person_changed $control]} { return 0 }
	set age [expr {[machine_info time] - [dict get $person_changed $control]}]
	set left [expr {([lindex $control 0] eq "joystick" ? $JOYSTICK_DWELL : $KEY_DWELL) * [frame_seconds] - $age}]
	# A reset starts the clock again.
	expr {$age >= 0 && $left > $INSTANT ? $left : 0}
}

proc give_person {controls} {
	record_input hold_person $controls
	hold_person $controls
}

proc hold_person {controls} {
	variable person_held $controls
	apply_input
}

# For when the machine's past has changed: only what is down now counts.
proc drop_person_queue {} {
	variable person_queue {}
	variable person_changed {}
	cancel_timer person
}

proc release_person {} {
	variable person_wanted {}
	drop_person_queue
	hold_person {}
}

# In the form of a tool's hold: pairs of row and mask, and a mask for each joystick port.
proc person_input {} {
	variable person_held
	set keys {}
	set joystick 0
	foreach control [dict keys $person_held] {
		lassign $control row mask
		if {$row eq "joystick"} { incr joystick $mask } else { lappend keys $row $mask }
	}
	list $keys [list $joystick 0]
}
