# How much of each frame a program uses before it waits in a HALT.

namespace eval counts {

# `opened` is when the frame began, with an interrupt that ended a wait, and `busy` is the time used since.
# `woke` is when the last wait ended, or -1 in a wait. The rest sums up the frames that are over.
variable pace {}
# Pairs of a time and `pace` as it was before.
variable earlier_paces {}
variable PACES_KEPT 10000

proc forget_frame_use {} {
	variable pace {opened -1 busy 0 woke -1 count 0 used 0 worst 0}
	variable earlier_paces {}
}

proc keep_pace {time} {
	variable pace
	variable earlier_paces
	variable PACES_KEPT
	if {[llength [lappend earlier_paces $time $pace]] > 4 * $PACES_KEPT} {
		set earlier_paces [lrange $earlier_paces [expr {2 * $PACES_KEPT}] end]
	}
}

proc undo_frame_use {now} {
	variable pace
	variable earlier_paces
	namespace upvar [namespace parent] SAME_TIME SAME_TIME
	for {set end [llength $earlier_paces]} {$end > 0 && [lindex $earlier_paces $end-2] > $now + $SAME_TIME} {incr end -2} {
		set pace [lindex $earlier_paces $end-1]
	}
	set earlier_paces [lrange $earlier_paces 0 $end-1]
}

proc wait_begins {time} {
	variable pace
	keep_pace $time
	dict with pace {
		if {$woke >= 0} { set busy [expr {$busy + $time - $woke}] }
		set woke -1
	}
}

proc wait_ends {time} {
	variable pace
	# A line interrupt also ends a wait, but no frame.
	set NEARLY_WHOLE 0.98
	keep_pace $time
	dict with pace {
		set frames [expr {($time - $opened) / [frame_seconds]}]
		set is_measured [expr {$opened >= 0 && $woke < 0}]
		if {$is_measured && $frames >= $NEARLY_WHOLE} {
			set part [lesser [expr {$busy / [frame_seconds]}] [expr {round($frames)}]]
			incr count [expr {round($frames)}]
			set used [expr {$used + $part}]
			if {$part > $worst} { set worst [lesser $part 1] }
		}
		if {!$is_measured || $frames >= $NEARLY_WHOLE} { lassign [list $time 0] opened busy }
		set woke $time
	}
}

# The number of frames, the sum of their used parts, and the largest. A program may have stopped waiting.
proc frame_use {now} {
	variable pace
	dict with pace {}
	set whole [expr {$woke < 0 ? 0 : int(($now - $woke) / [frame_seconds])}]
	list [expr {$count + $whole}] [expr {$used + $whole}] [expr {$whole ? 1 : $worst}]
}

# For when the frame that is under way will not go on.
proc break_frame_use {now} {
	variable pace
	keep_pace $now
	lassign [frame_use $now] count used worst
	set pace [list opened -1 busy 0 woke -1 count $count used $used worst $worst]
}

}
