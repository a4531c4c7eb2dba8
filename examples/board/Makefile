# A kernel behind a UART, on the iCEBreaker board (iCE40 UP5K).
#
#   make          build/top.bin; it fails if the clock is not met
#   make sim      talks to the top level through its UART, in Icarus Verilog
#   make flash    writes the bitstream to the board

KERF ?= kerf
FLAGS = --target ice40 --clock 12MHz -o build --depfile $(@:.v=.d)
VERILOG = top.v build/checksum.v build/uart.v

.PHONY: sim flash clean
.DELETE_ON_ERROR:

build/top.bin: build/top.asc
	icepack $< $@

build/top.asc: build/top.json icebreaker.pcf
	nextpnr-ice40 --up5k --package sg48 --freq 12 --quiet --log build/place.log \
		--json $< --pcf icebreaker.pcf --asc $@

build/top.json: $(VERILOG)
	yosys -q -p 'synth_ice40 -top top -json $@' $^

build/checksum.v: checksum.kerf
	"$(KERF)" build $< $(FLAGS)

build/uart.v: ../uart.kerf
	"$(KERF)" build $< $(FLAGS) -D CLOCK_HZ=12000000 -D BAUD=115200

sim: bench.v $(VERILOG)
	iverilog -o build/bench $^
	vvp -n build/bench

flash: build/top.bin
	iceprog $<

clean:
	rm -rf build

-include $(wildcard build/*.d)
