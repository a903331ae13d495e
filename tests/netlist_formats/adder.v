// A design with each kind of cell of small.lib, in a hierarchy.
module slice (a, b, carry_in, sum, carry_out);
  input a, b, carry_in;
  output sum, carry_out;
  wire raw;
  ADDER add (.A(a), .B(b), .CI(carry_in), .S(raw), .CO(carry_out));
  assign sum = raw;
endmodule

module adder (clk, \rst.n , enable, a, b, total, flag, copy, zero);
  input clk, \rst.n , enable;
  input [1:0] a, b;
  output [1:0] total;
  output flag, copy, zero;
  wire [1:0] sum;
  wire [2:0] carry;
  assign carry[0] = 1'b0;
  slice low (a[0], b[0], carry[0], sum[0], carry[1]);
  slice high (.a(a[1]), .b(b[1]), .carry_in(carry[1]), .sum(sum[1]), .carry_out(carry[2]));
  (* keep *) DFFE \total_reg[0]  (.D(sum[0]), .E(enable), .CK(clk), .Q(total[0]));
  DFFE \total_reg[1]  (.D(sum[1]), .E(enable), .CK(clk), .Q(total[1]));
  AOI21 u1 (.A1(carry[2]), .A2(enable), .B(flag), .Y(n1));
  INV u2 (.A(n1), .Y(n2), .VDD(power));
  DFFR flag_reg (.D(n2), .CK(clk), .RN(\rst.n ), .Q(), .QN(n3));
  NAND2 u3 (.A(n3), .B(1'b1), .Y(flag));
  assign copy = flag, zero = 1'h0;
endmodule
