// Every kind of flip-flop and latch that Yosys infers, on several clocks.
module registers (input c, k, r, s, e, input [3:0] d, output [13:0] q, output reg [1:0] pair = 2'b10);
  reg q0, q1, q2, q3, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13;
  wire gated = c & e;
  assign q = {q13, q12, q11, q10, q9, q8, q7, q6, q5, q4, q3, q2, q1, q0};
  always @(negedge c) q0 <= d[0] ^ q0;
  always @(posedge k) if (!e) q1 <= d[1];
  always @(posedge gated) q2 <= d[2];
  always @(posedge c) if (r) q3 <= 1; else q3 <= d[3];
  always @(posedge c) if (!r) q4 <= 0; else if (e) q4 <= d[0];
  always @(posedge c) if (e) begin if (r) q5 <= 1; else q5 <= d[1]; end
  always @(posedge c or negedge r) if (r == 0) q6 <= 1; else q6 <= d[2];
  always @(negedge k, posedge r) if (r) q7 <= 0; else if (e) q7 <= ~d[3];
  always @(posedge c, posedge r, negedge s) if (r) q8 <= 0; else if (!s) q8 <= 1; else q8 <= d[0];
  always @(posedge c, posedge s) if (s) q9 <= d[1]; else q9 <= d[2];
  always @* if (e) q10 = d[3];
  always @* if (r) q11 = 0; else if (!k) q11 = d[0];
  always @(posedge q0) begin
    q12 <= d[1];
    if (s) q12 <= d[2];
    if (d[3:2] == 2'b01) q13 <= e; else if (r) q13 <= q12;
  end
  always @(posedge c) if (e) pair <= {pair[0], d[0]};
endmodule
