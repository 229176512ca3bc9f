//! Benchmarks' output, in the layouts that their options and the launchers give it.

use superstep_calibration::machine::{Contents, Kind};
use superstep_core::{Operation, Source};

use crate::harness::{Scratch, assert_within, number, record};

const RANGE: &str = "#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]";
const ALLREDUCE: Kind = Kind::Collective(Operation::Allreduce);

fn read(text: &str) -> Contents {
    superstep_formats::benchmarks::read(&Source::new("out", text), None).unwrap()
}

/// Asserts that there is one table, with these bytes and microseconds, and remarks on these lines.
#[track_caller]
fn assert_table(text: &str, (kind, ranks): (Kind, Option<u32>), points: &[(f64, f64)], remarks: &[usize]) {
    let contents = read(text);
    let [table] = &contents.tables[..] else { panic!("{text}: {contents:?}") };
    assert_eq!((table.kind, table.ranks, table.points.len()), (kind, ranks, points.len()), "{text}");
    for (point, &(size, microseconds)) in table.points.iter().zip(points) {
        assert_eq!(point.size, size, "{text}");
        assert_within(point.seconds, microseconds / 1e6, 1e-3);
    }
    assert_eq!(Vec::from_iter(contents.remarks.iter().map(|remark| remark.line)), remarks, "{text}");
}

/// Asserts the link that `calibrate` finds in a ping-pong.
#[track_caller]
fn assert_link(text: &str, latency: f64, bandwidth: f64) {
    let report = Scratch::with(&[("out", text)]).json("calibrate out --ranks-per-node 1");
    for (name, expected) in [("network.latency", latency), ("network.bandwidth", bandwidth)] {
        assert_within(number(&record(&report["settings"], "name", name)["value"]), expected, 0.01);
    }
}

#[test]
fn every_launchers_tags_are_passed_over_in_benchmarks_and_in_hpl() {
    let imb = format!("# Benchmarking Allreduce \n# #processes = 8 \n  {RANGE}\n\n  4 1000 4.75 5.00 4.90\n");
    let osu = "# OSU MPI Latency Test v7.4\n# Size Latency (us)\n1 2.00\n2 2.10\n";
    let hpl = "T/V N NB P Q Time Gflops\nWR11C2R4 1000 64 2 2 0.67 1.000e+00\n\
        WR11C2R4 2000 64 2 2 5.34 1.000e+00\n||Ax-b||_oo/(eps*N)= 99.0 ...... FAILED\n";
    for tag in [
        "[0] ",
        "  0: ",
        "0:",
        "1: 0: ",
        "P0 0: ",
        "[1,0]<stdout>:",
        "Tue Mar  3 14:15:28 2026<stdout>:",
        "Tue Mar  3 14:15:28 2026[1,0]<stdout>:",
        "[Tue Mar  3 14:15:28 2026][1,0]<stdout>: ",
        "[1,0][node7:4242]<stdout>: ",
        "[node7:0] ",
        "x3005c0s1b0n0.hsn.example.org 0: ",
        "node7: [0] ",
    ] {
        let tagged = |text: &str| text.lines().map(|line| format!("{tag}{line}\n")).collect::<String>();
        assert_table(&tagged(&imb), (ALLREDUCE, Some(8)), &[(4.0, 5.0)], &[]);
        assert_table(&tagged(osu), (Kind::PingPong, None), &[(1.0, 2.0), (2.0, 2.1)], &[]);
        let runs = superstep_formats::hpl::runs(&Source::new("out", tagged(hpl)), &mut Vec::new()).unwrap();
        assert_eq!(Vec::from_iter(runs.iter().map(|run| run.problem.n)), [1000], "{tag}");
    }
}

#[test]
fn no_break_spaces_read_as_spaces() {
    let osu = "# OSU MPI Allreduce Latency Test v7.4\n# Size Avg Latency(us) Min Latency(us) Max Latency(us)\n4 2.00 1.00 3.00\n";
    assert_table(&osu.replace(' ', "\u{a0}"), (ALLREDUCE, None), &[(4.0, 3.0)], &[]);
    assert_eq!(
        read(&"p= 4, r= 2000.0 Mflop/s, g= 160.0, l= 100.0\n".replace(' ', "\u{202f}")).figures.rate[0].value,
        2e9
    );
    assert_eq!(read("Freq\u{a0}(MHz),Busy\u{a0}(kW)\n2400,0.3\n").figures.levels[0].busy, Some(300.0));
}

#[test]
fn imb_with_a_map_still_gives_its_ranks() {
    let order = "; rank order (rowwise): \n#    0    2    4    6\n\n#    1    3    5    7\n\n#---";
    let allreduce = format!("# Benchmarking Allreduce \n# #processes = 8{order}\n{RANGE}\n4 1000 4.75 5.00 4.90\n");
    assert_table(&allreduce, (ALLREDUCE, Some(8)), &[(4.0, 5.0)], &[]);
    let barrier = "# Benchmarking Barrier\n# #processes = 6; rank order (rowwise):\n#  0 3\n# \n#  1 4\n# \n#  2 5\n\
        #repetitions t_min[usec] t_max[usec] t_avg[usec]\n1000 2.00 3.00 2.50\n[n1:77] 5 more processes have sent help\n";
    assert_table(barrier, (Kind::Collective(Operation::Barrier), Some(6)), &[(1.0, 3.0)], &[]);
}

#[test]
fn imbs_groups_give_the_slowest_and_the_ranks_of_one() {
    let groups =
        |size| format!("# ( 2 groups of {size} processes each running simultaneous ) \n# Group  0:  0  1\n# \n");
    let row = |size: u32| {
        let time = 1.4 + f64::from(size) / 11e3;
        format!("{size} 1000 {:.2} {time:.2} {:.2} 1.00\n", 0.95 * time, 0.98 * time)
    };
    let rows: String = (1..=11).map(|power| row(1 << (2 * power))).collect();
    assert_link(&format!("# Benchmarking Multi-PingPong \n{}{RANGE} Mbytes/sec\n{rows}", groups(2)), 1.4e-6, 11e9);

    let each =
        "\n0 4 1000 1.00 5.00 3.00\n1 4 1000 1.00 6.00 3.00\n\n0 8 1000 1.00 8.00 3.00\n1 8 1000 1.00 7.00 3.00\n";
    let allreduce = format!("# Benchmarking Multi-Allreduce\n{}Group {RANGE}\n{each}", groups(4));
    assert_table(&allreduce, (ALLREDUCE, Some(4)), &[(4.0, 6.0), (8.0, 8.0)], &[2]);
    let barrier =
        "Group #repetitions t_min[usec] t_max[usec] t_avg[usec]\n0 1000 1.00 2.00 1.50\n1 1000 1.00 3.00 1.50\n";
    let barrier = format!("# Benchmarking Multi-Barrier\n{}{barrier}", groups(16));
    assert_table(&barrier, (Kind::Collective(Operation::Barrier), Some(16)), &[(1.0, 3.0)], &[2]);
}

#[test]
fn rows_that_failed_are_left_out_and_named() {
    let rows = "1  2.00  Pass\n2  2.01  Pass\n4  2.00  Pass\n8  2.02  Pass\n16  1.20  Fail\n";
    let good = [(1.0, 2.0), (2.0, 2.01), (4.0, 2.0), (8.0, 2.02)];
    let osu =
        format!("# OSU MPI Latency Test v7.4\n# Datatype: MPI_CHAR.\n# Size  Avg Latency(us)  Validation\n{rows}");
    assert_table(&osu, (Kind::PingPong, None), &good, &[8]);
    assert_table(rows, (Kind::PingPong, None), &good, &[5]);
    assert!(Scratch::with(&[("out", &osu)]).run("calibrate out").stderr.contains("out:8: this row is left out"));

    let full = "# OSU MPI Allreduce Latency Test\n# Size Avg Latency(us) Min Latency(us) Max Latency(us) Iterations Validation\n\
        4 0.10 0.10 0.10 100 Fail\n8 2.00 1.00 3.00 100 Pass\n";
    assert_table(full, (ALLREDUCE, None), &[(8.0, 3.0)], &[3]);
    let imb = format!(
        "# Benchmarking Allreduce\n# #processes = 4\n{RANGE} defects\n4 1000 1.00 3.00 2.00 0.00\n8 1000 0.10 0.30 0.20 1.00\n\
        16 time-out.; Time limit is over\n32 out-of-mem.; needed X= 1.001 GB\n64 int-overflow; The production\n"
    );
    assert_table(&imb, (ALLREDUCE, Some(4)), &[(4.0, 3.0)], &[5, 6, 7, 8]);
}

#[test]
fn netpipes_screen_is_read_in_each_of_its_units() {
    let screen = "  1:       1  B    166657 times -->    5.333 Mbps  in    1.500 usecs
  2:      16  B    166518 times -->   85.258 Mbps  in    1.501 usecs
  3:     256  B    164329 times -->    1.346 Gbps  in    1.521 usecs
  4:   4.096 KB    135771 times -->   17.796 Gbps  in    1.841 usecs
  5:  65.536 KB     35912 times -->   75.314 Gbps  in    6.961 usecs
  6:   1.049 MB      2812 times -->   94.380 Gbps  in   88.881 usecs
  7:   4.194 MB       712 times -->   95.590 Gbps  in  351.025 usecs\n";
    assert_link(screen, 1.5e-6, 12e9);

    let tagged = "[0]   1: \x1b[32m      1  B\x1b[0m  9 times -->  [0]  32.000 Mbps  in  250.000 nsecs
[0]   2:       2  B  9 times -->   64.000 Mbps  in  250.000 nsecs   3 failures
[0]   3:   2.000 MB  9 times -->    8.000 Gbps  in    2.000 msecs
[0]   4:   2.000 MB  9 times -->    4.000 Gbps  in    4.000 msecs
[0]   5:   1.000 GB  9 times -->    4.000 Gbps  in    2.000  secs
[0]   6:   2.000 GB  9 times -->  ";
    let points = [(1.0, 0.25), (2e6, 3e3), (1e9, 2e6)];
    assert_table(tagged, (Kind::PingPong, None), &points, &[2, 6]);
    assert_table(&format!("Streaming data in one direction\n{tagged}"), (Kind::Stream, None), &points, &[3, 7]);
    // Version 3 counts 2^20 bits to the megabit.
    let old = "  0: 1048576 bytes 50 times -->   8000.00 Mbps in    1000.00 usec\n";
    assert_table(old, (Kind::PingPong, None), &[(1_048_576.0, 1000.0)], &[]);
    Scratch::with(&[("out", &old.replace("8000", "16000"))]).run("calibrate out").assert_refused("`--bidir`");
}
