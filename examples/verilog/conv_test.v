// A convolution circuit with one multiplier, which adds one term in each clock cycle. The testbench
// compares its results with the files that `tiny vectors` writes. run.sh sets the parameters from
// vectors.json. To test your own design, put it in the place of `neuron`.
`default_nettype none

// sum = bias + the sum of (code - IN_ZERO_POINT) * weight. `result` is its output code.
module neuron #(parameter IN_ZERO_POINT = 0, ZERO_POINT = 0, MIN_CODE = 0, MAX_CODE = 255) (
    input wire clock, start,
    input wire [7:0] code,
    input wire signed [7:0] weight,
    input wire signed [31:0] bias, multiplier,
    input wire [7:0] shift,
    output reg signed [31:0] sum,
    output wire [7:0] result
);
  wire signed [8:0] centred = code - IN_ZERO_POINT;
  always @(posedge clock) sum <= (start ? bias : sum) + centred * weight;

  wire signed [63:0] scaled = sum * multiplier + (64'sd1 <<< (shift - 1));
  wire signed [63:0] unclamped = (scaled >>> shift) + ZERO_POINT;
  assign result = unclamped < MIN_CODE ? MIN_CODE : unclamped > MAX_CODE ? MAX_CODE : unclamped;
endmodule

module conv_test;
  parameter LAYER = "conv2";
  parameter CHANNELS = 6, HEIGHT = 14, WIDTH = 14, FILTERS = 16, ROWS = 10, COLUMNS = 10;
  parameter KERNEL = 5, STRIDE = 1, PADDING = 0;
  parameter IN_ZERO_POINT = 0, ZERO_POINT = 0, MIN_CODE = 0, MAX_CODE = 255;
  localparam TERMS = CHANNELS * KERNEL * KERNEL, OUTPUTS = FILTERS * ROWS * COLUMNS;

  reg [7:0] codes[0:CHANNELS*HEIGHT*WIDTH-1], weights[0:FILTERS*TERMS-1], shifts[0:FILTERS-1];
  reg [31:0] biases[0:FILTERS-1], multipliers[0:FILTERS-1], wanted_sums[0:OUTPUTS-1];
  reg [7:0] wanted_codes[0:OUTPUTS-1];

  reg clock = 0;
  reg [7:0] code;
  integer at, term, filter, row, column, wrong = 0;
  wire [31:0] sum;
  wire [7:0] result;
  neuron #(IN_ZERO_POINT, ZERO_POINT, MIN_CODE, MAX_CODE) design_under_test (
      clock, term == 0, code, weights[filter*TERMS+term], biases[filter], multipliers[filter],
      shifts[filter], sum, result);

  initial begin
    $readmemh({LAYER, ".input.hex"}, codes);
    $readmemh({LAYER, ".weight.hex"}, weights);
    $readmemh({LAYER, ".bias.hex"}, biases);
    $readmemh({LAYER, ".multiplier.hex"}, multipliers);
    $readmemh({LAYER, ".shift.hex"}, shifts);
    $readmemh({LAYER, ".accumulator.hex"}, wanted_sums);
    $readmemh({LAYER, ".output.hex"}, wanted_codes);

    for (at = 0; at < OUTPUTS; at = at + 1) begin
      filter = at / (ROWS * COLUMNS);
      for (term = 0; term < TERMS; term = term + 1) begin
        row = at / COLUMNS % ROWS * STRIDE - PADDING + term / KERNEL % KERNEL;
        column = at % COLUMNS * STRIDE - PADDING + term % KERNEL;
        if (row < 0 || row >= HEIGHT || column < 0 || column >= WIDTH) code = IN_ZERO_POINT;
        else code = codes[(term/(KERNEL*KERNEL)*HEIGHT+row)*WIDTH+column];
        #1 clock = 1;
        #1 clock = 0;
      end
      if ((sum == wanted_sums[at] && result == wanted_codes[at]) !== 1) wrong = wrong + 1;
    end
    if (wrong > 0) $fatal(1, "%0s: %0d of %0d outputs differ", LAYER, wrong, OUTPUTS);
    $display("%0s: all %0d accumulators and codes are tiny's", LAYER, OUTPUTS);
  end
endmodule
