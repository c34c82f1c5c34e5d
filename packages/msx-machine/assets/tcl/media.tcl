# Watching what the guest writes to disks and to battery-backed memory.

# The last sector written stays in openMSX's buffer until it reads another. Asking for a partition that
# is not there makes it read one, and nothing of what the guest may have damaged.
proc flush_disks {} {
	foreach drive [concat [info commands {disk[a-z]}] [info commands {hd[a-z]}]] {
		# A folder that is read all the time would never be looked at again for the host's changes.
		catch {if {"dirasdisk" ni [lindex [$drive] 2]} {diskmanipulator dir ${drive}31}}
	}
}

# The name of each device in a cartridge slot, and the file or extension that it came with.
proc slot_devices {} {
	set devices {}
	foreach cart [info commands {cart[a-z]}] {
		if {[catch $cart medium] || [lindex $medium 1] eq ""} continue
		lassign [machine_info external_slot [string map {cart slot} $cart]] primary secondary
		if {$secondary eq "X"} { set secondary [expr {[machine_info issubslotted $primary] ? {0 1 2 3} : 0}] }
		foreach slot $secondary {
			foreach page {0 1 2 3} {
				foreach device [machine_info slot $primary $slot $page] { dict set devices $device [lindex $medium 1] }
			}
		}
	}
	return $devices
}

# For each SRAM, EEPROM and flash chip: its debuggable, holder, name there, start, length and checksum.
proc battery_memories {} {
	set CLOCK_BYTES 52
	set TIME_REGISTERS 26
	set devices [slot_devices]
	lmap memory [lsearch -all -inline -regexp [debug list] {[ _](SRAM|EEPROM|flash)$}] {
		set holder [machine_info config_name]
		set name $memory
		# Sorted, "game.rom (1)" has the last word over "game.rom".
		foreach device [lsort [dict keys $devices]] {
			if {[string first $device $memory] != 0} continue
			set holder [dict get $devices $device]
			set name [string range $memory [string length $device]+1 end]
		}
		set start [expr {[debug size $memory] == $CLOCK_BYTES ? $TIME_REGISTERS : 0}]
		set length [expr {[debug size $memory] - $start}]
		list $memory $holder $name $start $length [zlib crc32 [debug read_block $memory $start $length]]
	}
}

proc sample_media {} {
	flush_disks
	set is_recording [expr {[dict get [reverse status] status] ne "disabled"}]
	list [machine] [expr {$is_recording ? [recorded_time] : [machine_info time]}] {*}[battery_memories]
}

# The folders in which this openMSX finds machines and their ROMs.
proc rom_folders {} {
	set folders [lmap pool $::__filepool {dict get $pool -path}]
	foreach share [list $::env(OPENMSX_USER_DATA) $::env(OPENMSX_SYSTEM_DATA)] {
		lappend folders $share/machines $share/extensions
	}
	return $folders
}
