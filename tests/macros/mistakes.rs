#![deny(deprecated)]

superstep::model! {
    program syntax { compute 1 ms allreduce 8 B; }
}

superstep::model! {
    program meaning {
        param passes = 3;
        repeat pases { compute 1 ms + 8 B; }
        if rank < 4 { barrier; }
    }
}

superstep::model! {
    program costly {
        param unused = 1;
        superstep solve { compute 3 s; }
        compute 1 s;
        budget time <= 2 s;
    }
    machine lab { bsp { g = 0; l = 0; } }
}

superstep::model! {
    program undecided { compute 100 Gflop; budget time <= 10 s; }
    machine slow { rate = 1 Gflop/s; }
    machine slower { rate = 0.5 Gflop/s; }
}

fn main() {}
