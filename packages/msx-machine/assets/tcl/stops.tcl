# Why the CPU stopped. openMSX says only that it did.

variable stop {}
# Where the CPU may be waiting in a HALT, or -1. openMSX shows the next address meanwhile, and fires
# that address's breakpoints again and again.
variable dozing -1
variable doze_condition ""

proc halt_for {reason} {
	variable stop
	if {![dict exists $stop reason]} { dict set stop reason $reason }
	debug break
}

proc relabel {reason} {
	variable stop
	dict set stop reason $reason
}

proc stop_field {name} {
	variable stop
	expr {[dict exists $stop $name] ? [dict get $stop $name] : ""}
}

proc pause {} {
	if {![debug breaked]} { halt_for pause }
}

proc doze {address} {
	variable dozing $address
	variable doze_condition
	if {$doze_condition ne ""} return
	set here [namespace current]
	set doze_condition [debug set_condition "\[${here}::has_woken\]" ${here}::wake]
}

proc has_woken {} {
	variable dozing
	# The HALT itself has yet to run when its breakpoint calls `doze`.
	expr {[pc] != $dozing && ([pc] != $dozing - 1 || [byte [pc]] != 0x76)}
}

proc wake {} {
	variable dozing -1
	variable doze_condition
	catch {debug remove_condition $doze_condition}
	set doze_condition ""
}

# A stop that falls anywhere in time may have fallen in a HALT. Nothing shows whether it did.
proc suspect_halt {} {
	if {[stop_field reason] in {breakpoint watchpoint step until entry}} return
	if {[byte [expr {[pc] - 1}]] == 0x76} { doze [pc] }
}

# Writes to the "CPU regs" debuggable. A CPU that is in a HALT stays in it at its new address.
# Returns whether it may be in one.
proc write_registers {changes} {
	variable dozing
	suspect_halt
	set was_dozing [expr {$dozing == [pc]}]
	foreach {index value} $changes { debug write "CPU regs" $index $value }
	if {$was_dozing} { doze [pc] }
	return $was_dozing
}

proc resume {} {
	variable holding
	variable was_paused off
	end_motion
	suspect_halt
	debug cont
	set ::pause [expr {$holding ? "on" : "off"}]
}

# Also sees the CPU being resumed from openMSX's own debugger.
proc breaked_changed {args} {
	variable stop
	if {$::breaked} return
	end_motion
	set stop {}
}

# The pages that hold neither RAM nor a cartridge.
proc system_pages {} {
	lmap page {0 1 2 3} {
		set address [expr {$page << 14}]
		if {[is_ram [device_at $address]] || [machine_info isexternalslot {*}[lsearch -all -inline -not [slot_at $address] X]]} continue
		set page
	}
}

proc report {} {
	variable stop
	variable progress
	if {[debug breaked]} { end_motion }
	set unexplained [expr {[debug breaked] ? "external" : "pause"}]
	set pc [pc]
	dict merge [list reason $unexplained] $stop [list state [run_state] progress $progress \
		registers [block "CPU regs" 0 28] code [code $pc 16] slot [slot_at $pc] segment [segment_at $pc] \
		bios [in_slot 0 0 0 ""] system_pages [system_pages] \
		behind_halt [expr {[byte [expr {$pc - 1}]] == 0x76}] time [machine_info time]]
}

# The stop counts as told, so that the next run really runs.
proc tell {} {
	variable stop
	if {[debug breaked]} { dict set stop told 1 }
	report
}

# Starts a motion, unless the CPU has come to a stop that nobody has heard of.
proc start_run {args} {
	if {!$::power} { return off }
	if {[debug breaked] && [stop_field reason] in {breakpoint watchpoint until step frames} && [stop_field told] eq ""} {
		return untold
	}
	{*}$args
	return started
}
