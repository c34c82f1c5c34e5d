# A profile from samples. Each stands for the time since the last.

namespace eval counts {

# The mean, in seconds. The gaps are random, so that they keep step with nothing in the program.
variable SAMPLE_GAP 0.001
variable random 1
# The addresses that have a breakpoint because they hold a HALT.
variable halts {}
# The address behind the HALT in which the CPU waits, or -1.
variable waits_at -1

proc samples_start {entries} {
	variable random 1
}

proc samples_settle {} {}
proc samples_stop {} {}

proc samples_resume {how} {
	variable points [on_interrupt [namespace current]::sampled_interrupt]
	variable halts {}
	variable waits_at -1
	find_halt [pc]
	await_sample [machine_info time]
}

proc await_sample {from} {
	variable random
	variable SAMPLE_GAP
	set random [expr {$random * 48271 % 0x7FFFFFFF}]
	set_timer counts [expr {$from + $SAMPLE_GAP * (0.5 + $random / double(0x7FFFFFFF))}] counts::take_sample
}

proc take_sample {due} {
	variable waits_at
	variable executed
	binary scan [debug read_block "CPU regs" 20 4] SuSu pc sp
	find_halt $pc
	set function halt
	if {$pc != $waits_at} {
		set bank [bank_at $pc [slot_at $pc]]
		set function [function_around $bank $pc $sp]
		if {$bank ne "system" && ![info exists executed([list $bank $pc])]} { set executed([list $bank $pc]) [instruction_length $pc] }
	}
	variable frame [list $function]
	switch_to halt [clock_now]
	trim_journal
	await_sample $due
}

# A HALT is found by meeting the CPU behind it. From then on, a breakpoint tells when each wait begins.
proc find_halt {pc} {
	variable halts
	variable points
	set address [expr {$pc - 1 & 0xFFFF}]
	if {[debug read memory $address] != 0x76 || $address in $halts} return
	lappend halts $address
	lappend points [debug set_bp $address {} [list [namespace current]::reached_halt $address]]
	variable waits_at $pc
}

proc reached_halt {address} {
	variable waits_at
	# Another bank may be there now, or the CPU may be waiting in a HALT just before.
	if {[debug read memory $address] != 0x76 || $waits_at == $address} return
	set waits_at [expr {$address + 1 & 0xFFFF}]
	wait_begins [clock_now]
}

proc sampled_interrupt {} {
	variable waits_at
	set pc [pc]
	find_halt $pc
	if {$pc == $waits_at} { wait_ends [interrupt_time] }
	set waits_at -1
}

# Just after now, so that a step back to now undoes the interrupt.
proc interrupt_time {} {
	namespace upvar [namespace parent] SAME_TIME SAME_TIME
	expr {[clock_now] + 2 * $SAME_TIME}
}

}
