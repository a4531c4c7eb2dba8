module twice #(parameter W = 8) (
    input wire clk,
    input wire ce,
    input wire [W-1:0] x,
    output reg [W-1:0] result
);
    always @(posedge clk) if (ce) result <= x << 1;
endmodule
