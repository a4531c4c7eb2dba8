# Runs the scripts that it is given, and prints each command that only a vendor's tool has.

proc record {args} {
    puts [join $args |]
    if {[lindex $args 0] in {read_verilog read_xdc}} {
        foreach path [lindex $args end] {
            if {![file isfile $path]} { error "no file $path" }
        }
    }
    if {[lindex $args 0] eq "get_ports"} { return [lindex $args 1] }
}

rename package tcl_package
proc package {args} { record package {*}$args }
proc unknown {args} { record {*}$args }

set scripts $argv
set argv {}
set argc 0
foreach script $scripts { source $script }
