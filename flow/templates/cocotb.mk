# Runs the test bench. It needs Icarus Verilog, and `pip install cocotb cocotbext-axi`.

PYTHON ?= python3

.PHONY: sim
sim:
	$(PYTHON) test_kernel.py
