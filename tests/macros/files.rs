#![deny(deprecated)]

superstep::include_model!("missing.bsp");
superstep::include_model!("../cases/refuse/seconds_plus_bytes.bsp");
superstep::include_model!("../../examples/jacobi.bsp" on ethernet);
superstep::include_model!("../../examples/jacobi.bsp" at p = 4);

const METRIC: f64 = superstep::predict!(speed of "../../examples/jacobi.bsp");
const PARAM: f64 = superstep::predict!(time of "../../examples/jacobi.bsp" at p = 4, m = 2);
const MACHINE: f64 = superstep::predict!(time of "../../examples/jacobi.bsp" on tauros);
const POWER: f64 = superstep::predict!(energy of "../cases/analyze/bsp_fan.bsp");

superstep::model! {
    program long {
        repeat 1e9 { compute uniform(1 s, 2 s); }
        budget time <= 1 s;
    }
}

const WHICH: f64 = superstep::predict!(time of "two_programs.bsp");

fn main() {}
