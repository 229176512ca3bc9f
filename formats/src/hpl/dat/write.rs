//! Writes `HPL.dat`. With its last five lines it serves as hpcc's `hpccinf.txt` too.

use superstep_calibration::hpl::Problem;

use super::LINES;

/// The file for `problem` with each of these block sizes. What the model does not tell apart has a usual value.
pub fn text(problem: &Problem, blocks: &[u32]) -> String {
    let list = blocks.iter().map(u32::to_string).collect::<Vec<_>>().join(" ");
    let lines: [(&dyn std::fmt::Display, &str); LINES + 3] = [
        (&"HPL.out", "the output file, unless the next line is 6 or 7"),
        (&6, "output device: 6 is standard output, 7 standard error"),
        (&1, "how many N"),
        (&problem.n, "N"),
        (&blocks.len(), "how many NB"),
        (&list, "NB"),
        (&u8::from(problem.is_column_major), "PMAP: 0 places ranks by rows, 1 by columns"),
        (&1, "how many grids"),
        (&problem.p, "P"),
        (&problem.q, "Q"),
        (&"16.0", "the largest scaled residual that passes"),
        (&1, "how many PFACT"),
        (&2, "PFACT: 0 left, 1 Crout, 2 right"),
        (&1, "how many NBMIN"),
        (&4, "NBMIN"),
        (&1, "how many NDIV"),
        (&2, "NDIV"),
        (&1, "how many RFACT"),
        (&1, "RFACT: 0 left, 1 Crout, 2 right"),
        (&1, "how many BCAST"),
        (&1, "BCAST: 1 is the modified ring"),
        (&1, "how many DEPTH"),
        (&problem.depth, "DEPTH of look-ahead"),
        (&2, "SWAP: 0 binary exchange, 1 long, 2 both"),
        (&64, "the columns up to which SWAP 2 uses binary exchange"),
        (&0, "L1: 0 is transposed"),
        (&0, "U: 0 is transposed"),
        (&1, "equilibration: 1 is on"),
        (&8, "alignment, in doubles"),
        (&"-----", "only hpcc reads on, for PTRANS"),
        (&0, "how many more N"),
        (&1, "those N"),
        (&0, "how many more NB"),
        (&1, "those NB"),
    ];
    let body: String = lines.iter().map(|(value, remark)| format!("{:<12} {remark}\n", value.to_string())).collect();
    format!("HPLinpack benchmark input file\nWritten by `superstep hpl tune`\n{body}")
}
