// Talks to the top level as a computer would: through two pins, on a clock of its own.
`timescale 1ns / 1ps
module bench;
  localparam real CLOCK_NS = 1e9 / 12e6, BIT_NS = 1e9 / 115200;

  reg clk = 1'b0, rx = 1'b1;
  wire tx;
  always #(CLOCK_NS / 2) clk = !clk;

  top top (.clk(clk), .rx(rx), .tx(tx));

  task send(input [7:0] character);
    reg [9:0] frame;
    for (frame = {1'b1, character, 1'b0}; frame != 0; frame = frame >> 1) begin
      rx = frame[0];
      #BIT_NS;
    end
  endtask

  // The last nine characters that the board has sent, and how many there have been.
  reg [71:0] heard;
  reg [7:0] character;
  integer count = 0;
  always @(negedge tx) begin
    #(BIT_NS / 2);
    repeat (8) #BIT_NS character = {tx, character[7:1]};
    #BIT_NS if (tx !== 1'b1) $fatal(1, "no stop bit");
    heard = {heard[63:0], character};
    count = count + 1;
  end

  task ask(input [79:0] line, input [71:0] answer);
    integer index;
    begin
      count = 0;
      for (index = 9; index >= 0; index = index - 1)
        if (line[8*index +: 8] != 0) send(line[8*index +: 8]);
      #(100 * BIT_NS);
      if (count != 9 || heard !== answer) $fatal(1, "heard %0d characters: %s", count, heard);
    end
  endtask

  initial begin
    #(4 * BIT_NS);
    ask("123456789\n", "cbf43926\n");
    ask("abc\n", "352441c2\n");
    $display("PASS");
    $finish;
  end
endmodule
