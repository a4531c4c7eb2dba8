// The kernel `checksum` behind the kernel `uart`, for the iCEBreaker board.
module top (
  input  wire clk,
  input  wire rx,
  output reg  tx = 1'b1
);
  // The flip-flops start at zero, so this gives a reset after configuration.
  reg [7:0] age = 8'd0;
  wire rst = !age[7];
  always @(posedge clk) if (rst) age <= age + 8'd1;

  reg [1:0] rx_synchronised = 2'b11;
  always @(posedge clk) rx_synchronised <= {rx_synchronised[0], rx};

  wire [7:0] level, received, reply;
  wire level_valid, received_valid, text_ready, reply_valid, reply_ready;
  always @(posedge clk) if (!rst && level_valid) tx <= level[0];

  // The line cannot wait, so a byte that finds this register full is lost.
  reg [7:0] text;
  reg text_valid = 1'b0;
  always @(posedge clk) if (!text_valid || text_ready) begin
    text <= received;
    text_valid <= !rst && received_valid;
  end

  uart uart (
    .clk(clk), .rst(rst), .start(1'b1), .busy(), .done(),
    .rx_tdata({7'd0, rx_synchronised[1]}), .rx_tvalid(1'b1), .rx_tready(),
    .tx_tdata(level), .tx_tvalid(level_valid), .tx_tready(1'b1),
    .received_tdata(received), .received_tvalid(received_valid), .received_tready(1'b1),
    .to_send_tdata(reply), .to_send_tvalid(reply_valid), .to_send_tready(reply_ready)
  );

  checksum checksum (
    .clk(clk), .rst(rst), .start(1'b1), .busy(), .done(),
    .text_tdata(text), .text_tvalid(text_valid), .text_tready(text_ready),
    .reply_tdata(reply), .reply_tvalid(reply_valid), .reply_tready(reply_ready)
  );
endmodule
